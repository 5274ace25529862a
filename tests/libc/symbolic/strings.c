/* The models of mem* and str* against plain loops, for all short strings. */
#include <stdlib.h>
#include <string.h>
#include "harness.h"

static size_t length_of(const char *string)
{
	size_t length = 0;

	while (string[length])
		length++;
	return length;
}

static int order_of(const unsigned char *a, const unsigned char *b, size_t most, int ends_at_zero)
{
	for (; most && *a == *b; a++, b++, most--)
		if (ends_at_zero && !*a)
			return 0;
	return most ? *a - *b : 0;
}

static char *first_of(char *string, char wanted)
{
	for (; *string != wanted; string++)
		if (!*string)
			return NULL;
	return string;
}

void verified_lengths(size_t most)
{
	char a[6];

	ANY_STRING(a);
	qsym_assert(strlen(a) == length_of(a));
	qsym_assert(strnlen(a, most) == (most < length_of(a) ? most : length_of(a)));
}

void verified_orders(size_t most)
{
	char a[4], b[4];

	ANY_STRING(a);
	ANY_STRING(b);
	qsym_assert(strcmp(a, b) == order_of((void *)a, (void *)b, -1, 1));
	qsym_assert(strncmp(a, b, most) == order_of((void *)a, (void *)b, most, 1));
	qsym_assert(most > 4 || memcmp(a, b, most) == order_of((void *)a, (void *)b, most, 0));
}

void verified_byte_searches(char wanted)
{
	char a[5], *last = NULL;

	ANY_STRING(a);
	for (size_t i = 0; i <= length_of(a); i++)
		if (a[i] == wanted)
			last = a + i;
	qsym_assert(strchr(a, wanted) == first_of(a, wanted));
	qsym_assert(memchr(a, wanted, length_of(a) + 1) == first_of(a, wanted));
	qsym_assert(strrchr(a, wanted) == last);
}

void verified_spans(void)
{
	char a[4], set[3];
	size_t inside = 0, outside = 0;

	ANY_STRING(a);
	ANY_STRING(set);
	while (a[inside] && first_of(set, a[inside]))
		inside++;
	while (!first_of(set, a[outside]))
		outside++;
	qsym_assert(strspn(a, set) == inside && strcspn(a, set) == outside);
}

void verified_substrings(void)
{
	char a[5], part[3], *at = a;

	ANY_STRING(a);
	ANY_STRING(part);
	while (at && order_of((void *)at, (void *)part, length_of(part), 1))
		at = *at ? at + 1 : NULL;
	qsym_assert(strstr(a, part) == at);
}

void verified_joining(void)
{
	char a[3], b[3], joined[] = "#####";
	size_t first, second;

	ANY_STRING(a);
	ANY_STRING(b);
	strcat(strcpy(joined, a), b);
	first = length_of(a), second = length_of(b);
	for (size_t i = 0; i < 5; i++)
		qsym_assert(joined[i] == (i < first ? a[i] : i <= first + second ? b[i - first] : '#'));
}

void verified_padding(size_t size)
{
	char a[4], padded[] = "#####";

	ANY_STRING(a);
	qsym_assume(size <= 5);
	strncpy(padded, a, size);
	for (size_t i = 0; i < 5; i++)
		qsym_assert(padded[i] == (i >= size ? '#' : i < length_of(a) ? a[i] : 0));
}

void verified_duplicate(void)
{
	char a[4], *copy;

	ANY_STRING(a);
	copy = strdup(a);
	qsym_assert(order_of((void *)a, (void *)copy, -1, 1) == 0);
	free(copy);
}

void verified_unset_bytes_after_the_terminator(char first)
{
	char a[8];

	a[0] = first, a[1] = 0;
	qsym_assert(strlen(a) < 2 && strcmp(a, "long") != 0 && !strchr(a + 1, 'x'));
}

void assertion_for_one_string_only(void)
{
	char a[6];

	ANY_STRING(a);
	qsym_assert(strcmp(a, "magic") != 0);
}

size_t out_of_bounds_unterminated(void)
{
	char a[40];

	ANY(a);
	return strlen(a);
}

void out_of_bounds_copy_by_its_terminator(void)
{
	char a[5], small[4];

	ANY_STRING(a);
	strcpy(small, a);
}

void out_of_bounds_copy_of_an_undeclared_string(const char *name)
{
	char small[32];

	strcpy(small, name);
}

void out_of_bounds_append(size_t most)
{
	char small[6] = "ab";

	qsym_assume(most <= 4);
	strncat(small, "cdefgh", most);
}

int out_of_bounds_comparison_past_a_difference(void) { return memcmp("a", "bcdef", 3); }

void out_of_bounds_fill(unsigned char size)
{
	char small[254];

	memset(small, 0, size);
}

size_t uninitialized_string(void)
{
	char a[4];

	a[0] = 'x', a[3] = 0;
	return strlen(a);
}

size_t use_after_free_string(void)
{
	char *copy = strdup("gone");

	free(copy);
	return strlen(copy);
}

void leak_of_a_duplicate(void) { strdup("lost"); }
char *read_only_write_by_tokens(void) { return strtok("a b", " "); }
