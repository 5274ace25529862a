#include "prelude.h"

/* Bytes to be scanned. */
struct source {
	const char *bytes;
	size_t size, used;
	/* Whether `%i` takes `0b`, as it does from C23 on. */
	_Bool takes_binary;
	/* Whether the scan looked for a byte past the last. */
	_Bool ran_out;
};

int __qsym_scan(struct source *, const char *format, va_list);

/* Defines `NAME` and `vNAME`, which make the call with `format` and the list `targets`. */
#define SCANNERS(prefix, name, call, ...) \
	int prefix##v##name(__VA_ARGS__, va_list targets) { return call; } \
	int prefix##name(__VA_ARGS__, ...) \
	{ \
		va_list targets; \
		va_start(targets, format); \
		return call; \
	}
