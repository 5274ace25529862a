/* No verdict may rest on an address, a time or a seed that qsym chose. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "harness.h"

static void round_up(char *block, uintptr_t alignment, int size)
{
	((char *)(((uintptr_t)block + alignment - 1) & -alignment))[size - 1] = 1;
	free(block);
}

void out_of_bounds_after_rounding_up(void) { round_up(malloc(64 + 47), 64, 64); }
void verified_after_rounding_up(void) { round_up(malloc(64 + 48), 64, 64); }
void verified_within_the_alignment_of_malloc(void) { round_up(malloc(16), 16, 16); }
void verified_within_an_alignment_that_was_asked_for(void) { round_up(aligned_alloc(256, 256), 256, 256); }

static void skip_to(char *block, uintptr_t skipped)
{
	block[skipped] = 1;
	free(block);
}

void out_of_bounds_by_a_negated_address(void) { char *block = malloc(48); skip_to(block, -(uintptr_t)block & 63); }
void verified_by_a_negated_address(void) { char *block = malloc(49); skip_to(block, -(uintptr_t)block & 63); }
void out_of_bounds_by_a_remainder(void) { char *block = malloc(16); skip_to(block, (uintptr_t)block % 32); }
void out_of_bounds_by_setting_bits(void) { char *block = malloc(63); *(char *)((uintptr_t)block | 63) = 1; free(block); }

void verified_that_looks_agree(void)
{
	static char bytes[64];
	char *word = (char *)((uintptr_t)(bytes + 7) & ~(uintptr_t)7);

	qsym_assert((uintptr_t)word % 8 == 0 && word - bytes == (-(uintptr_t)bytes & 7));
}

void assertion_that_two_arrays_are_aligned(void)
{
	static char a[8], b[8];

	qsym_assert((((uintptr_t)a | (uintptr_t)b) & 3) == 0);
}

static long seconds(int which)
{
	struct timespec now;

	clock_gettime(which, &now);
	return now.tv_sec;
}

void assertion_that_it_is_early(void) { qsym_assert(seconds(CLOCK_REALTIME) < 1500000000); }
void assertion_that_little_time_passes(void) { long start = seconds(CLOCK_MONOTONIC); qsym_assert(seconds(CLOCK_MONOTONIC) - start < 3600); }
void assertion_that_nobody_sets_the_date(void) { long start = seconds(CLOCK_REALTIME); qsym_assert(seconds(CLOCK_REALTIME) >= start); }
void assertion_that_little_time_is_spent(void) { qsym_assert(clock() / CLOCKS_PER_SEC < 86400); }

void assertion_on_two_throws(void)
{
	srand(time(NULL));
	qsym_assert(rand() % 50 != 7 || rand() % 50 != 9);
}

void verified_that_a_seed_repeats(unsigned seed)
{
	int first = (srand(seed), rand());

	qsym_assert(first >= 0 && (srand(seed), rand()) == first);
}

static char *mapped(int protection)
{
	char *pages = mmap(NULL, 100, protection, MAP_PRIVATE | 0x20, -1, 0);

	qsym_assert((uintptr_t)pages % 4096 == 0);
	return pages;
}

void verified_to_the_end_of_a_page(void) { mapped(PROT_WRITE)[4095] = 1; }
void out_of_bounds_past_a_page(void) { mapped(PROT_WRITE)[4096] = 1; }
void read_only_write_to_a_mapping(void) { *mapped(PROT_READ) = 1; }
int use_after_free_of_a_mapping(void) { char *pages = mapped(PROT_READ); return munmap(pages, 100), *pages; }
