/* New strings. They are in C so that a program's own `malloc` is the one that makes them. */
#include "prelude.h"

static char *terminated_copy(const char *bytes, size_t length)
{
	char *copy = malloc(length + 1);

	if (copy) {
		memcpy(copy, bytes, length);
		copy[length] = 0;
	}
	return copy;
}

char *strdup(const char *string) { return terminated_copy(string, strlen(string)); }
char *strndup(const char *string, size_t most) { return terminated_copy(string, strnlen(string, most)); }

int vasprintf(void *result, const char *format, va_list values)
{
	size_t size = vsnprintf(NULL, 0, format, values) + 1ul;
	char *string = malloc(size);

	STORE_POINTER(result, string);
	/* The model reads a list without using it up. */
	return string ? vsnprintf(string, size, format, values) : -1;
}

int asprintf(void *result, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	return vasprintf(result, format, values);
}
