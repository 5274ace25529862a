/* Three bytes to base64 and back, with the usual ways to decode a letter. */
#include <string.h>
#include "harness.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static signed char values[256];

static void round_trip(int (*value_of)(char))
{
	unsigned char bytes[3];
	unsigned long group, back = 0;

	ANY(bytes);
	group = bytes[0] << 16 | bytes[1] << 8 | bytes[2];
	for (int shift = 18; shift >= 0; shift -= 6)
		back = back << 6 | value_of(alphabet[group >> shift & 63]);
	qsym_assert(back == group);
}

static int by_strchr(char letter) { return strchr(alphabet, letter) - alphabet; }
static int by_table(char letter) { return values[(unsigned char)letter]; }

static int among_the_first(int count, char letter)
{
	for (int value = 0; value < count; value++)
		if (alphabet[value] == letter)
			return value;
	return 0;
}

static int by_searching(char letter) { return among_the_first(64, letter); }
static int by_searching_too_few(char letter) { return among_the_first(63, letter); }

static int by_ranges(char letter)
{
	if (letter >= 'A')
		return letter >= 'a' ? letter - 'a' + 26 : letter - 'A';
	return letter >= '0' ? letter - '0' + 52 : letter == '+' ? 62 : 63;
}

void verified_by_strchr(void) { round_trip(by_strchr); }
void verified_by_searching(void) { round_trip(by_searching); }
void verified_by_ranges(void) { round_trip(by_ranges); }
void assertion_by_searching_too_few(void) { round_trip(by_searching_too_few); }

void verified_by_table(void)
{
	for (int value = 0; value < 64; value++)
		values[alphabet[value]] = value;
	round_trip(by_table);
}
