/* Strings of `wchar_t`. These are plain loops, so they fork for each element. */
#include "prelude.h"

void *memmove(void *, const void *, size_t);

size_t wcsnlen(const int *string, size_t most)
{
	size_t length = 0;

	while (length < most && string[length])
		length++;
	return length;
}

size_t wcslen(const int *string) { return wcsnlen(string, -1); }
int *wmemmove(int *target, const int *source, size_t count) { return memmove(target, source, count * sizeof *target); }
int *wmemcpy(int *target, const int *source, size_t count) { return memcpy(target, source, count * sizeof *target); }
int *wcscpy(int *target, const int *source) { return wmemcpy(target, source, wcslen(source) + 1); }
int *wcscat(int *target, const int *source) { return wcscpy(target + wcslen(target), source), target; }

int *wmemset(int *target, int element, size_t count)
{
	while (count)
		target[--count] = element;
	return target;
}

int *wcsncpy(int *target, const int *source, size_t size)
{
	size_t length = wcsnlen(source, size);

	wmemset(target + length, 0, size - length);
	return wmemcpy(target, source, length);
}

int wcsncmp(const int *a, const int *b, size_t most)
{
	for (; most && *a == *b && *a; most--)
		a++, b++;
	return most ? (*a > *b) - (*a < *b) : 0;
}

int wcscmp(const int *a, const int *b) { return wcsncmp(a, b, -1); }

int *wcschr(int *string, int wanted)
{
	for (; *string != wanted; string++)
		if (!*string)
			return NULL;
	return string;
}
