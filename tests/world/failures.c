/* Calls that fail. Each name starts with the fault that the function has, or with `ok`. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct holder {
	char *bytes;
};

void ok_untested_allocation(void)
{
	struct holder *holder = malloc(sizeof *holder);
	if (!holder)
		return;
	holder->bytes = malloc(4);
	holder->bytes[0] = 1;
	free(holder->bytes);
	free(holder);
}

void ok_giving_up(void)
{
	FILE *file = fopen("settings", "r");
	assert(file);
	fclose(file);
}

void leak_after_realloc(void)
{
	char *bytes = malloc(4);
	if (!bytes)
		return;
	if ((bytes = realloc(bytes, 8)))
		free(bytes);
}

void double_free_in_cleanup(void)
{
	char *first = malloc(4), *second = malloc(4);
	if (!second)
		free(first);
	free(second);
	free(first);
}

void double_free_after_two_failures(void)
{
	char *kept = malloc(4), *first = malloc(4), *second = malloc(4);
	if (!first && !second)
		free(kept);
	free(first);
	free(second);
	free(kept);
}

int use_after_free_when_closing_fails(void)
{
	FILE *file = fopen("log", "w");
	char *name = strdup("log");
	int first = 0;
	free(name);
	if (file && fclose(file) != 0 && name)
		first = *name;
	return first;
}

void double_free_after_an_error_of_a_stream(void)
{
	char *line = malloc(8);
	if (getchar() == EOF && ferror(stdin))
		free(line);
	free(line);
}

int out_of_bounds_after_a_failed_read(void)
{
	char bytes[8] = "";
	long count = read(0, bytes, sizeof bytes - 1);
	if (count != 0)
		bytes[count] = 0;
	return *bytes;
}
