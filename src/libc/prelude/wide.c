/* Strings of `wchar_t`. These are plain loops, so they fork for each element. */
#include "wide.h"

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

int *wcsncat(int *target, const int *source, size_t most)
{
	size_t used = wcslen(target), length = wcsnlen(source, most);

	wmemcpy(target + used, source, length);
	target[used + length] = 0;
	return target;
}

int *wcsdup(const int *string)
{
	size_t size = wcslen(string) + 1;
	int *copy = malloc(size * sizeof *copy);

	return copy ? wmemcpy(copy, string, size) : NULL;
}

int wcscoll(const int *a, const int *b) { return wcscmp(a, b); }

int wcsncasecmp(const int *a, const int *b, size_t most)
{
	for (; most && towlower(*a) == towlower(*b) && *a; most--)
		a++, b++;
	return most ? towlower(*a) - towlower(*b) : 0;
}

int wcscasecmp(const int *a, const int *b) { return wcsncasecmp(a, b, -1); }

int wmemcmp(const int *a, const int *b, size_t count)
{
	for (; count && *a == *b; count--)
		a++, b++;
	return count ? (*a > *b) - (*a < *b) : 0;
}

int *wmemchr(int *block, int wanted, size_t count)
{
	for (; count; count--, block++)
		if (*block == wanted)
			return block;
	return NULL;
}

int *wcsrchr(int *string, int wanted)
{
	for (size_t left = wcslen(string) + 1; left; left--)
		if (string[left - 1] == wanted)
			return string + left - 1;
	return NULL;
}

static size_t span(const int *string, int *set, _Bool is_inside)
{
	size_t length = 0;

	while (string[length] && (wcschr(set, string[length]) != NULL) == is_inside)
		length++;
	return length;
}

size_t wcsspn(const int *string, int *set) { return span(string, set, 1); }
size_t wcscspn(const int *string, int *set) { return span(string, set, 0); }
int *wcspbrk(int *string, int *set) { return *(string += wcscspn(string, set)) ? string : NULL; }

int *wcsstr(int *string, const int *part)
{
	for (size_t length = wcslen(part); wcsncmp(string, part, length) != 0; string++)
		if (!*string)
			return NULL;
	return string;
}

int *wcstok(int *string, int *separators, int **rest)
{
	int *end;

	if (!string && !(string = *rest))
		return NULL;
	if (!*(string += wcsspn(string, separators)))
		return *rest = NULL;
	end = string + wcscspn(string, separators);
	*rest = *end ? *end = 0, end + 1 : NULL;
	return string;
}

char *__qsym_narrowed(const int *string)
{
	size_t length = wcslen(string);
	char *bytes = __qsym_reserve(length + 1);

	for (size_t at = 0; at < length; at++)
		bytes[at] = string[at] | (0x80 & -((unsigned)string[at] > 0x7f)) | ((unsigned)string[at] > 0xff);
	return bytes;
}

long strtol(const char *, char **, int);
size_t strtoul(const char *, char **, int);
double strtod(const char *, char **);

#define PARSER(type, call) \
	{ \
		char *bytes = __qsym_narrowed(string), *stop; \
		type number = call; \
		if (end) \
			*end = string + (stop - bytes); \
		return __qsym_release(bytes), number; \
	}

long wcstol(int *string, int **end, int base) PARSER(long, strtol(bytes, &stop, base))
size_t wcstoul(int *string, int **end, int base) PARSER(size_t, strtoul(bytes, &stop, base))
double wcstod(int *string, int **end) PARSER(double, strtod(bytes, &stop))
long wcstoll(int *string, int **end, int base) { return wcstol(string, end, base); }
size_t wcstoull(int *string, int **end, int base) { return wcstoul(string, end, base); }
