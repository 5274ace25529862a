#include "prelude.h"

/* Bytes to be scanned. */
struct source {
	const char *bytes;
	size_t size, used;
	/* Whether the scan looked for a byte past the last. */
	_Bool ran_out;
};

int __qsym_scan(struct source *, const char *format, va_list);

/* Defines a function that takes `...`, from the one that takes a list. */
#define VARIADIC(name, Source, with_list) \
	int name(Source source, const char *format, ...) \
	{ \
		va_list targets; \
		va_start(targets, format); \
		return with_list(source, format, targets); \
	}
