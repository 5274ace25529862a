/* The functions of glibc's <stdio_ext.h>. */
#include "stream.h"

static FILE *own(FILE *stream)
{
	if (__qsym_is_foreign(stream))
		__qsym_unmodelled("the state of a `FILE` that is an input");
	return stream;
}

static int unbuffered(FILE *stream)
{
	__qsym_assuming("no stream is buffered");
	own(stream);
	return 0;
}

size_t __fpending(FILE *stream) { return unbuffered(stream); }
int __flbf(FILE *stream) { return unbuffered(stream); }
int __freadable(FILE *stream) { return own(stream)->reads; }
int __fwritable(FILE *stream) { return own(stream)->writes; }
int __freading(FILE *stream) { return !own(stream)->writes || stream->has_read; }
int __fwriting(FILE *stream) { return !own(stream)->reads || stream->has_written; }
void _flushlbf(void) {}

int __fsetlocking(FILE *stream, int wanted)
{
	enum { QUERY, INTERNAL, BY_CALLER };
	int old = own(stream)->is_locked_by_caller ? BY_CALLER : INTERNAL;

	if (wanted != QUERY)
		stream->is_locked_by_caller = wanted == BY_CALLER;
	return old;
}
