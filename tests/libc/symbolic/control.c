/* Sorting, jumps and streams on inputs. */
#define _GNU_SOURCE
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "harness.h"

static jmp_buf handler;

static int ascending(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }

static void reject_negative(int number)
{
	if (number < 0)
		longjmp(handler, number);
}

static void set_and_return(void) { setjmp(handler); }

void verified_sorting(void)
{
	char bytes[4], first;

	ANY(bytes);
	first = bytes[0];
	qsort(bytes, 4, 1, ascending);
	qsym_assert(bytes[0] <= bytes[1] && bytes[1] <= bytes[2] && bytes[2] <= bytes[3]);
	qsym_assert(bsearch(&first, bytes, 4, 1, ascending) != NULL);
}

void verified_jump(int number)
{
	int thrown = setjmp(handler);

	if (!thrown)
		reject_negative(number);
	qsym_assert(thrown == (number < 0 ? number : 0));
}

void verified_lines(void)
{
	char bytes[4], line[4];
	FILE *stream = fmemopen(bytes, sizeof bytes, "r");
	size_t length = 0;

	ANY(bytes);
	while (length < 3 && bytes[length++] != '\n')
		;
	qsym_assert(fgets(line, sizeof line, stream) && !line[length] && memcmp(line, bytes, length) == 0);
	qsym_assert(fgetc(stream) == (unsigned char)bytes[length]);
	fclose(stream);
}

void verified_file_round_trip(unsigned char number)
{
	FILE *file = tmpfile();
	int back;

	fprintf(file, "%d\n", number);
	rewind(file);
	qsym_assert(fscanf(file, "%d", &back) == 1 && back == number);
	fclose(file);
}

void out_of_bounds_sorting(size_t count)
{
	char bytes[3] = "cab";

	qsym_assume(count <= 4);
	qsort(bytes, count, 1, ascending);
}

void out_of_bounds_line(void)
{
	char bytes[8], line[4];

	ANY(bytes);
	fgets(line, 5, fmemopen(bytes, sizeof bytes, "r"));
}

void use_after_return_jump(void)
{
	set_and_return();
	longjmp(handler, 1);
}

void use_after_free_stream(void)
{
	FILE *file = tmpfile();

	fclose(file);
	fputc('x', file);
}

int null_dereference_missing_file(void) { return fclose(fopen("missing", "r")); }
