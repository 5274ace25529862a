/* Blocks whose sizes are inputs. */
#include <stdlib.h>
#include <string.h>
#include "harness.h"

void verified_zeroed(unsigned char count, unsigned char index)
{
	int *block = calloc(count, sizeof *block);

	qsym_assert(index >= count || block[index] == 0);
	free(block);
}

void verified_moved(unsigned char old, unsigned char new, unsigned char index)
{
	char *block = realloc(memset(malloc(old), 7, old), new);

	qsym_assert(index >= old || index >= new || block[index] == 7);
	free(block);
}

/* The path implies that the difference is small, but no range of a single input shows it. */
void assertion_in_a_block_sized_by_a_difference(size_t start, size_t end)
{
	char *block;

	if (start >= end || end > 20)
		return;
	block = calloc(end - start, 1);
	memset(block, 1, end - start);
	qsym_assert(*block == 0);
	free(block);
}

void verified_end_of_a_block_sized_by_a_difference(size_t start, size_t end)
{
	char *block;

	if (start > end || end > 20)
		return;
	block = malloc(end - start + 1);
	block[end - start] = 5;
	qsym_assert(block[end - start] == 5);
	free(block);
}

void uninitialized_after_growing(void)
{
	char *block = realloc(calloc(2, 1), 3);

	qsym_assume(block[2]);
}

void use_after_free_by_growing(void)
{
	char *block = malloc(1);

	realloc(block, 2);
	*block = 0;
}
