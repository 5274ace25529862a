#include "outside.h"

/* Bytes to be scanned. */
struct source {
	const char *bytes;
	size_t size, used;
	/* Whether `%i` takes `0b`, as it does from C23 on. */
	_Bool takes_binary;
	/* Whether the scan looked for a byte past the last. */
	_Bool ran_out;
	/* For a stream, and null otherwise. It is told of a conversion that stores up to `count` bytes of text. */
	const struct supplier {
		/* Makes one more byte known, if there is one. */
		_Bool (*extend)(struct source *);
		void (*offer_overflow)(struct source *, const void *target, size_t count);
		/* Takes spaces and a number that is an input as a whole, if the bytes are such. */
		_Bool (*take_number)(struct source *, int notation, size_t size, size_t *bits);
	} *supplier;
	/* Whether more bytes may become known. */
	_Bool may_grow;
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
