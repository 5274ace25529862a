/*
 * Random numbers are inputs. Those of `rand` are usually glibc's, in which each word is the sum of those 3 and 31
 * before it, from a multiplicative start.
 */
#include "outside.h"

enum { WORDS = 31, LAG = 3, DISCARDED = 310, MODULUS = 2147483647 };

static unsigned words[WORDS];
static int back = -1;
static unsigned current_seed = 1, drawn;
static _Bool may_repeat;

/* Any number. If `may_repeat`, it is the same as before for the same seed and index. */
int __qsym_draw(unsigned seed, unsigned index, unsigned usual, _Bool may_repeat);

static unsigned next(void)
{
	unsigned sum = words[(back + LAG) % WORDS] += words[back];

	back = (back + 1) % WORDS;
	return sum >> 1;
}

static void start(unsigned seed)
{
	long word = (int)(seed + (seed == 0));

	for (int i = 0; i < WORDS; i++) {
		words[i] = word;
		word = word * 16807 % MODULUS;
		word += MODULUS & (word >> 63);
	}
	back = 0;
	for (int i = 0; i < DISCARDED; i++)
		next();
}

void srandom(unsigned seed)
{
	may_repeat |= back >= 0;
	current_seed = seed;
	drawn = 0;
	back = -1;
}

long random(void)
{
	if (back < 0)
		start(__qsym_is_symbolic(current_seed) ? 1 : current_seed);
	return __qsym_draw(current_seed, drawn++, next(), may_repeat);
}

void srand(unsigned seed) { srandom(seed); }
int rand(void) { return random(); }

static unsigned usual_bits(void)
{
	static size_t state;

	return (state = state * 6364136223846793005 + 1442695040888963407) >> 32;
}

long getrandom(unsigned char *bytes, size_t count, unsigned flags)
{
	__qsym_room(bytes, count);
	count = __qsym_each(count);
	for (size_t at = 0; at < count; at++)
		bytes[at] = ASK("getrandom", usual_bits() >> 24);
	return count;
}

int getentropy(void *bytes, size_t count) { return count > 256 ? (errno = EIO, -1) : (getrandom(bytes, count, 0), 0); }
void arc4random_buf(void *bytes, size_t count) { getrandom(bytes, count, 0); }
unsigned arc4random(void) { return ASK("arc4random", usual_bits()); }
unsigned arc4random_uniform(unsigned limit) { return arc4random() % (limit + !limit); }
