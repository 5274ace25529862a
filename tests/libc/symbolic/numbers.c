/* Numbers to text and back, for all values. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "harness.h"

void verified_decimal(void)
{
	char text[5], *at = text, *end;
	long value = 0, sign = 1;
	int digits = 0;

	ANY_STRING(text);
	while (*at == ' ' || (*at >= '\t' && *at <= '\r'))
		at++;
	if (*at == '-' || *at == '+')
		sign = *at++ == '-' ? -1 : 1;
	for (; *at >= '0' && *at <= '9'; digits++)
		value = value * 10 + (*at++ - '0');
	qsym_assert(strtol(text, &end, 10) == sign * value && end == (digits ? at : text));
}

long __isoc23_strtol(const char *, char **, int);

void verified_binary_prefix_from_c23_on(void)
{
	char *text = "-0b101", *end;

	qsym_assert(strtol(text, &end, 0) == 0 && end == text + 2);
	qsym_assert(__isoc23_strtol(text, NULL, 0) == -5 && __isoc23_strtol(text, NULL, 2) == -5);
	qsym_assert(__isoc23_strtol(text, NULL, 16) == -0xb101 && __isoc23_strtol("0b2", &end, 0) == 0 && *end == 'b');
}

void verified_decimal_round_trip(short number)
{
	char text[7];

	qsym_assert(sprintf(text, "%d", number) == strlen(text));
	qsym_assert(atoi(text) == number);
}

void verified_hexadecimal_round_trip(unsigned short number)
{
	char text[7];
	unsigned back;

	sprintf(text, "<%04X>", number);
	qsym_assert(sscanf(text, "<%x>", &back) == 1 && back == number);
}

void verified_truncation(int number, size_t size)
{
	char text[4];

	qsym_assume(size >= 1 && size <= sizeof text);
	snprintf(text, size, "%d", number);
	qsym_assert(strlen(text) < size);
}

void verified_classes(unsigned char c)
{
	int is_upper = c >= 'A' && c <= 'Z', is_lower = c >= 'a' && c <= 'z';

	qsym_assert(!isalpha(c) == !(is_upper || is_lower) && !isdigit(c) == !(c >= '0' && c <= '9'));
	qsym_assert(tolower(c) == c + 32 * is_upper && toupper(c) == c - 32 * is_lower);
}

void verified_fraction(void)
{
	char digit[1], text[] = "?.5";

	ANY(digit);
	qsym_assume(*digit >= '0' && *digit <= '9');
	*text = *digit;
	qsym_assert(strtod(text, NULL) == *digit - '0' + 0.5);
}

void verified_rounding(float x) { qsym_assert(isnan(x) || (floorf(x) <= x && x <= ceilf(x) && fabsf(x) >= 0)); }

void assertion_after_printing(int number, double real)
{
	printf("%d %f\n", number, real);
	qsym_assert(number != 123456 || real != 0.75);
}

void assertion_on_overflow(char last)
{
	char text[] = "922337203685477580?";

	text[sizeof text - 2] = last;
	errno = 0;
	strtol(text, NULL, 10);
	qsym_assert(errno != ERANGE);
}

void out_of_bounds_digits(int number)
{
	char text[11];

	sprintf(text, "%d", number);
}

void out_of_bounds_scanned_word(void)
{
	char text[6], word[4];

	ANY_STRING(text);
	sscanf(text, "%4s", word);
}

int out_of_bounds_class(int c) { return isdigit(c); }

int uninitialized_after_a_failed_scan(void)
{
	char text[3];
	int number;

	ANY_STRING(text);
	sscanf(text, "%d", &number);
	return number > 0 ? puts("positive") : 0;
}

void uninitialized_missing_argument(void) { printf("%d %d\n", 1); }
double verified_sine(double x) { return sin(x); }
void unmodelled_format(const char *format) { printf(format); }

void unmodelled_float_in_a_buffer(double x)
{
	char text[8];

	snprintf(text, sizeof text, "%f", x);
}
