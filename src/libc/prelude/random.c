/* glibc's sequence: each word is the sum of those 3 and 31 before it, from a multiplicative start. */
#include "prelude.h"

enum { WORDS = 31, LAG = 3, DISCARDED = 310, MODULUS = 2147483647 };

static unsigned words[WORDS];
static int back = -1;
/* After a seed that depends on inputs. */
static _Bool is_unknown;
static unsigned unknown_seed, drawn;

/* Any number, and the same one for the same seed and index. */
int __qsym_draw(unsigned seed, unsigned index);

static unsigned next(void)
{
	unsigned sum = words[(back + LAG) % WORDS] += words[back];

	back = (back + 1) % WORDS;
	return sum >> 1;
}

void srandom(unsigned seed)
{
	long word = (int)(seed + (seed == 0));

	unknown_seed = seed;
	drawn = 0;
	if ((is_unknown = __qsym_is_symbolic(seed)))
		return;
	for (int i = 0; i < WORDS; i++) {
		words[i] = word;
		word = word * 16807 % MODULUS;
		word += MODULUS & (word >> 63);
	}
	back = 0;
	for (int i = 0; i < DISCARDED; i++)
		next();
}

long random(void)
{
	if (is_unknown)
		return __qsym_draw(unknown_seed, drawn++);
	if (back < 0)
		srandom(1);
	__qsym_assuming("`rand` gives glibc's sequence");
	return next();
}

void srand(unsigned seed) { srandom(seed); }
int rand(void) { return random(); }
