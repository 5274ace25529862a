/* The functions of glibc's <stdio_ext.h>. */
#include "stream.h"

static FILE *own(FILE *stream)
{
	if (__qsym_is_foreign(stream))
		__qsym_unmodelled("the state of a `FILE` that is an input");
	return stream;
}

size_t __fpending(FILE *stream) { return own(stream)->pending; }
int __flbf(FILE *stream) { return own(stream)->buffering == LINE_BUFFERED; }
int __freadable(FILE *stream) { return own(stream)->reads; }
int __fwritable(FILE *stream) { return own(stream)->writes; }
int __freading(FILE *stream) { return !own(stream)->writes || stream->is_reading; }
int __fwriting(FILE *stream) { return !own(stream)->reads || stream->is_writing; }

void _flushlbf(void)
{
	for (int slot = 0; slot < __qsym_stream_limit; slot++)
		if (__qsym_streams[slot] && __qsym_streams[slot]->buffering == LINE_BUFFERED && !__qsym_streams[slot]->is_reading)
			__qsym_flush(__qsym_streams[slot]);
}

int __fsetlocking(FILE *stream, int wanted)
{
	enum { QUERY, INTERNAL, BY_CALLER };
	int old = own(stream)->is_locked_by_caller ? BY_CALLER : INTERNAL;

	if (wanted != QUERY)
		stream->is_locked_by_caller = wanted == BY_CALLER;
	return old;
}
