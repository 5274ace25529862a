/* Arithmetic, unset bytes, calls and constants. */
#include "mended.h"
#include <math.h>

int division_by_zero_for_an_empty_range(int mended, int low, int high, unsigned draw)
{
	unsigned span = (unsigned)high - low + 1;

	return low > high || (mended && !span) ? 0 : draw % span;
}

int division_by_zero_for_small_depths(int mended, unsigned char bits, int size)
{
	return bits ? size / (mended ? (bits + 7) / 8 : bits / 8) : 0;
}

int division_by_zero_after_rounding_a_rate(int mended, double rate)
{
	return rate > 0 && rate < 1000 && (!mended || rate >= 1) ? 1000 / (int)rate : 0;
}

long division_overflow_in_a_remainder(int mended, long a, long b) { return !b || (mended && b == -1) ? 0 : a % b; }

int division_overflow_in_a_check_for_overflow(int mended, int a, int b)
{
	int product = (unsigned)a * b;

	return a && (!mended || a != -1) && product / a != b;
}

int uninitialized_for_an_unknown_option(int mended, int option)
{
	int level;

	switch (option) {
	case 'q': level = 0; break;
	case 'v': level = 2; break;
	default: if (mended) level = 1;
	}
	return level > 1 ? puts("verbose") : 0;
}

static int parse_digit(int byte, int *value) { return isdigit(byte) ? *value = byte - '0', 0 : -1; }

int uninitialized_result_of_a_failed_call(int mended, unsigned char byte)
{
	static const char squares[] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81};
	int value;

	return parse_digit(byte, &value) && mended ? -1 : squares[value];
}

int uninitialized_padding_is_written_out(int mended, int value)
{
	struct { char tag; int value; } reply;

	if (mended)
		memset(&reply, 0, sizeof reply);
	reply.tag = 1, reply.value = value;
	return fwrite(&reply, sizeof reply, 1, stdout);
}

int uninitialized_padding_is_compared(int mended, int value)
{
	struct { char tag; int value; } a, b;

	a.tag = b.tag = 1, a.value = 5, b.value = value;
	return (mended ? a.value == b.value : memcmp(&a, &b, sizeof a) == 0) ? 7 : 9;
}

int uninitialized_flag_beside_a_set_one(int mended, int wanted)
{
	struct { unsigned ready : 1, failed : 1; int code : 5; } state;

	state.ready = 1, state.code = wanted;
	if (mended)
		state.failed = 0;
	return state.code == -3 && state.failed ? 4 : 5;
}

int uninitialized_past_a_pointer_sized_clear(int mended, unsigned index)
{
	int *counts = malloc(6 * sizeof *counts), result;

	memset(counts, 0, mended ? 6 * sizeof *counts : sizeof counts);
	result = counts[index % 6] ? 1 : 2;
	free(counts);
	return result;
}

int uninitialized_start_of_an_appended_string(int mended)
{
	char text[8];

	if (mended)
		*text = 0;
	return *strcat(text, "abc");
}

int uninitialized_member_of_a_union(int mended, int is_wide)
{
	union { char narrow; long wide; } number;

	if (is_wide)
		number.wide = 300;
	else
		number.narrow = 3;
	return (mended && !is_wide ? number.narrow : number.wide) == 3 ? 10 : 20;
}

static int sign(int mended, int number)
{
	if (number < 0)
		return -1;
	if (number > 0 || mended)
		return 1;
}

int uninitialized_by_falling_off_the_end(int mended, int number) { return sign(mended, number) > 0 ? 3 : 4; }

int uninitialized_sum_of_floats(int mended, float term)
{
	float sum;

	if (mended)
		sum = 0;
	sum += term;
	return printf("%f\n", sum), 0;
}

int uninitialized_bits_of_a_bitmap(int mended, unsigned char set, unsigned char tested)
{
	unsigned char bits[32];

	bits[set / 8] |= 1 << set % 8;
	return (!mended || set == tested) && bits[tested / 8] >> tested % 8 & 1 ? 3 : 4;
}

static int twice(int number) { return 2 * number; }
static int negated(int number) { return -number; }

int bad_call_of_a_missing_handler(int mended, unsigned char opcode)
{
	static int (*const handlers[4])(int) = {twice, negated, [3] = twice};

	return opcode < 4 && (!mended || handlers[opcode]) ? handlers[opcode](3) : 0;
}

int bad_call_of_the_wrong_variant(int mended, int tag)
{
	union { long number; int (*function)(int); } value;

	if (tag == 1)
		value.function = twice;
	else
		value.number = 42;
	return (mended ? tag == 1 : tag & 1) ? value.function(1) : 0;
}

int read_only_write_splitting_the_default_path(int mended, int configured)
{
	char own[] = "a/b", fallback[] = "usr/bin", *path = configured ? own : mended ? fallback : "usr/bin";

	*strrchr(path, '/') = 0;
	return *path;
}

void assertion_midpoint_wraps(int mended, unsigned low, unsigned high)
{
	unsigned middle = mended ? low + (high - low) / 2 : (low + high) / 2;

	assert(low > high || (low <= middle && middle <= high));
}

void assertion_deadline_wraps(int mended, unsigned now, unsigned short delay)
{
	unsigned deadline = now + delay + 1;

	assert(mended ? (int)(deadline - now) > 0 : deadline > now);
}

void assertion_bytes_joined_with_their_signs(int mended, unsigned short number)
{
	char bytes[2] = {number, number >> 8};

	assert((unsigned short)(bytes[1] << 8 | (mended ? bytes[0] & 0xff : bytes[0])) == number);
}

void assertion_mask_of_all_bits(int mended, unsigned count)
{
	if (count >= 1 && count <= 32)
		assert((mended ? ~0u >> (32 - count) : (1u << count) - 1) & 1);
}

void assertion_integer_through_a_float(int mended, int number)
{
	assert((mended ? (long)(double)number : (long)(float)number) == number);
}

static int by_difference(const void *a, const void *b) { return *(unsigned *)a - *(unsigned *)b; }
static int by_order(const void *a, const void *b) { return (*(int *)a > *(int *)b) - (*(int *)a < *(int *)b); }

void assertion_comparing_by_subtraction(int mended, int a, int b, int c)
{
	int items[] = {a, b, c};

	qsort(items, 3, sizeof *items, mended ? by_order : by_difference);
	assert(items[0] <= items[1] && items[1] <= items[2]);
}

void assertion_prefix_passes_for_the_password(int mended)
{
	char guess[8];

	ANY_STRING(guess);
	if (strncmp(guess, "secret", strlen(guess) + mended) == 0)
		assert(strlen(guess) == 6);
}

void assertion_minus_sign_passes_strtoul(int mended)
{
	char text[4], *end;
	unsigned long number;

	ANY_STRING(text);
	number = strtoul(text, &end, 10);
	assert(*end || (mended && !isdigit((unsigned char)*text)) || number < 1000);
}

void assertion_last_day_of_a_leap_year(int mended, unsigned short days)
{
	int year = 1980, left = days % 2000 + 1;

	while (left > 365 + (mended && year % 4 == 0))
		left -= 365 + (year++ % 4 == 0);
	assert(left > 0);
}

void abort_for_an_unlisted_state(int mended, unsigned header)
{
	switch (header >> 6 & 3) {
	case 0: case 1: case 2: return;
	default: if (!mended) abort();
	}
}
