/* What calls back or jumps, and what keeps state between calls. */
#define _GNU_SOURCE
#include <alloca.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pair {
	int key, position;
};

static jmp_buf handler;
static int jumps;

static int by_key(const void *a, const void *b) { return ((const struct pair *)a)->key - ((const struct pair *)b)->key; }
static void first(void) { puts("registered first"); }
static void second(void) { puts("registered second"); }

static void descend(int depth, int value)
{
	if (depth)
		descend(depth - 1, value);
	longjmp(handler, value);
}

static void sorting(void)
{
	struct pair pairs[25];

	srand(7);
	for (int i = 0; i < 25; i++)
		pairs[i] = (struct pair){rand() % 12, i};
	qsort(pairs, 0, sizeof *pairs, by_key);
	qsort(pairs, 25, sizeof *pairs, by_key);
	for (int i = 0; i < 25; i++)
		printf("%d.%d ", pairs[i].key, pairs[i].position);
	for (int key = -1; key < 13; key++) {
		struct pair *found = bsearch(&(struct pair){key}, pairs, 25, sizeof *pairs, by_key);

		printf("%ld ", found ? found - pairs : -1);
	}
	putchar('\n');
}

static void allocation(void)
{
	char *text = strcpy(calloc(3, 2), "grown"), *local = strcpy(alloca(6), text);
	void *aligned;

	text = strcat(realloc(text, 100), local);
	puts(text);
	printf("%p ", realloc(text, 0));
	printf("%d ", posix_memalign(&aligned, 4096, 1));
	printf("%d %p\n", (int)((uintptr_t)aligned % 4096), calloc(SIZE_MAX / 2, 4));
	printf("%d ", asprintf(&text, "%s-%d", local, 5));
	puts(text);
}

int main(void)
{
	atexit(first);
	atexit(second);
	sorting();
	allocation();
	switch (setjmp(handler)) {
	case 0:
		descend(3, 5);
	case 5:
		jumps++;
		descend(0, 0);
	case 1:
		printf("%d jumps\n", ++jumps);
	}
	printf("%p ", getenv("NOT_SET"));
	setenv("NOT_SET", "a", 0);
	setenv("NOT_SET", "b", 0);
	puts(getenv("NOT_SET"));
	exit(0);
}
