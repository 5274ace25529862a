/* Correct programs whose tricks look like bugs. */
#include <stdio.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "harness.h"

static uint64_t kept;

void verified_pointer_boxed_in_a_nan(int value)
{
	union { double real; uint64_t bits; } box;
	int *cell = malloc(sizeof *cell);

	*cell = value;
	box.bits = 0x7ffc000000000000 | (uintptr_t)cell;
	memcpy(&kept, &box.real, sizeof kept);
	qsym_assert(box.real != box.real && *(int *)(kept & 0xffffffffffff) == value);
}

void verified_pointer_shifted_over_a_tag(unsigned char tag)
{
	kept = (uintptr_t)calloc(1, 4) << 8 | tag;
	qsym_assert(*(int *)(kept >> 8) == 0);
	free((void *)(kept >> 8));
}

void verified_pointer_with_a_tag_on_top(unsigned char tag)
{
	kept = (uintptr_t)calloc(1, 4) | (uint64_t)tag << 56;
	qsym_assert(*(int *)((int64_t)(kept << 16) >> 16) == 0);
}

void verified_pointer_in_two_halves(void)
{
	static unsigned halves[2];
	uintptr_t address = (uintptr_t)calloc(1, 4);

	halves[0] = address >> 32, halves[1] = address;
	qsym_assert(*(int *)((uintptr_t)halves[0] << 32 | halves[1]) == 0);
}

void verified_pointer_through_text(void)
{
	char text[24];
	int value = 7, *back;

	sprintf(text, "%p", (void *)&value);
	qsym_assert(sscanf(text, "%p", &back) == 1 && *back == 7);
}

void verified_pointers_swapped_by_xor(int swaps)
{
	char a[1] = {1}, b[2] = {2, 3};
	uintptr_t x = (uintptr_t)a, y = (uintptr_t)b, change = (x ^ y) & -(uintptr_t)!!swaps;

	x ^= change, y ^= change;
	qsym_assert(*(char *)x + *(char *)y == 3 && ((char *)(swaps ? x : y))[1] == 3);
}

void verified_pointer_chosen_by_a_mask(int first)
{
	int a = 1, b = 2;
	uintptr_t mask = -(uintptr_t)!!first;

	qsym_assert(*(int *)(((uintptr_t)&a & mask) | ((uintptr_t)&b & ~mask)) == 2 - !!first);
}

void verified_pointer_chosen_by_a_known_mask(void)
{
	int a = 1, b = 2;

	for (uintptr_t mask = -1; mask != 1; mask++)
		qsym_assert(*(int *)(((uintptr_t)&a & mask) | ((uintptr_t)&b & ~mask)) == (mask ? 1 : 2));
}

void verified_pointer_relative_to_itself(int value)
{
	intptr_t *link = malloc(sizeof *link);

	*link = (char *)&value - (char *)link;
	qsym_assert(*(int *)((char *)link + *link) == value);
	free(link);
}

void verified_offset_from_a_null_base(unsigned index)
{
	char bytes[4] = {0}, *base = NULL;

	qsym_assert(base[(uintptr_t)bytes + index % 4] == 0);
}

void verified_alignment_by_a_remainder(unsigned char skip)
{
	char *block = malloc(64), *start = block + skip % 16;

	start += -(uintptr_t)start % 32;
	memset(start, 0, 16);
	start -= (uintptr_t)start & 15;
	*start = 0;
	free(block);
}

void verified_block_found_from_its_page(unsigned char index)
{
	char *page = aligned_alloc(4096, 4096), *item = page + 16 * index;

	free((void *)((uintptr_t)item / 4096 * 4096));
}

void verified_index_from_a_pointer_into_another_array(unsigned index)
{
	static struct { char name[12]; } keys[5];
	static int values[5];

	values[keys + index % 5 - keys] = 1;
	values[(uintptr_t)&keys[index % 5] / 4 % 5] = 2;
	values[((uintptr_t)keys >> 4) * 2654435761u >> 20 & 3] = 3;
}

void verified_cursor_moved_with_its_buffer(unsigned char used)
{
	char *old = malloc(8), *cursor = old + used % 8, *new = realloc(old, 16);

	cursor = new + (cursor - old);
	cursor[8] = 0;
	free(new);
}

void verified_array_counted_from_one(unsigned index)
{
	static double *vector;

	vector = (double *)calloc(3, sizeof *vector) - 1;
	qsym_assert(vector[index % 3 + 1] == 0);
}

void verified_pool_with_a_free_list(unsigned first)
{
	union slot { union slot *next; long value; } pool[4], *unused = NULL, *taken;

	for (int at = 0; at < 4; at++)
		pool[(first + at) % 4].next = unused, unused = &pool[(first + at) % 4];
	while ((taken = unused))
		unused = taken->next, taken->value = 5;
	qsym_assert(pool[first % 4].value == 5);
}

struct partial { char tag; long value; float weight; };

static struct partial retagged(struct partial partial) { return partial.tag++, partial; }

void verified_unset_members_pass_by_value(char tag)
{
	struct partial partial;

	partial.tag = tag;
	qsym_assert(retagged(partial).tag == (char)(tag + 1));
}

void verified_unset_bits_are_shifted_out(unsigned char byte)
{
	unsigned window, scaled;

	for (int i = 0; i < 4; i++)
		window = window << 8 | byte;
	for (int i = 0; i < 4; i++)
		scaled = scaled * 256 + byte;
	qsym_assert(window == byte * 0x01010101u && scaled == window);
}

void verified_unset_value_is_masked_away(int wanted, int value)
{
	int result, mask = -!!wanted;

	result = (result & ~mask) | (value & mask);
	qsym_assert(!wanted || result == value);
}

static int by_key(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }

void verified_unset_padding_is_sorted(char a, char b)
{
	struct partial items[2];

	items[0].tag = a, items[1].tag = b;
	qsort(items, 2, sizeof *items, by_key);
	qsym_assert(items[0].tag <= items[1].tag);
}

static char *formatted(const char *format, ...)
{
	va_list values, again;
	char *text;

	va_start(values, format);
	va_copy(again, values);
	text = malloc(vsnprintf(NULL, 0, format, values) + 1);
	vsprintf(text, format, again);
	return text;
}

char *verified_measured_and_then_printed(short number) { return formatted("%s=%d", "n", number); }

void verified_pointers_kept_through_a_symbolic_move(unsigned char count)
{
	static char *table[100];
	size_t gap = count % 90;

	table[0] = malloc(1);
	memmove(table + gap, table, (100 - gap) * sizeof *table);
	memset(table, 0, gap * sizeof *table);
}

void verified_pointers_kept_through_growth(unsigned char extra)
{
	static char **table;

	table = malloc((extra + 1) * sizeof *table);
	table[extra] = malloc(1);
	table = realloc(table, (extra + 2) * sizeof *table);
}

void verified_overaligned_local(unsigned index)
{
	_Alignas(64) char line[64];

	line[index % 64] = 1;
	qsym_assert((uintptr_t)line % 64 == 0);
}

void verified_ranges_are_ordered_across_objects(unsigned char size)
{
	char local[4], *block = malloc(size + 1);

	qsym_assert((uintptr_t)local + 4 <= (uintptr_t)block || (uintptr_t)block + size < (uintptr_t)local);
	free(block);
}

void verified_blocks_of_any_size_are_apart(unsigned size)
{
	char *first = malloc(size), *second = malloc(1);

	qsym_assert(!first || (uintptr_t)second - (uintptr_t)first >= size);
	free(first), free(second);
}

void verified_copy_unrolled_into_a_switch(unsigned char count)
{
	char source[11] = "0123456789", target[11], *from = source, *to = target;
	int left = count % 11 + 1, rounds = (left + 3) / 4;

	switch (left % 4) {
	case 0: do { *to++ = *from++;
	case 3: *to++ = *from++;
	case 2: *to++ = *from++;
	case 1: *to++ = *from++;
		} while (--rounds);
	}
	qsym_assert(memcmp(source, target, left) == 0);
}
