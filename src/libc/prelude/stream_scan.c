/* The `scanf` family on streams. */
#include "scan.h"
#include "stream.h"

static int scan_stream(FILE *stream, _Bool takes_binary, const char *format, va_list targets)
{
	struct source source;
	int result;

	if (!(stream = __qsym_readable(stream)))
		return EOF;
	source = (struct source){NEXT(stream), UNREAD(stream) & -(size_t)!stream->at_end, 0, takes_binary};
	result = __qsym_scan(&source, format, targets);
	stream->position += source.used;
	stream->at_end |= source.ran_out;
	return result;
}

#define FAMILY(prefix, is_c23) \
	SCANNERS(prefix, fscanf, scan_stream(stream, is_c23, format, targets), FILE *stream, const char *format) \
	SCANNERS(prefix, scanf, scan_stream(stdin, is_c23, format, targets), const char *format)

FAMILY(, 0)
FAMILY(__isoc99_, 0)
FAMILY(__isoc23_, 1)
