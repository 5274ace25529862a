/* The `scanf` family on streams. */
#include "scan.h"
#include "stream.h"

int vfscanf(FILE *stream, const char *format, va_list targets)
{
	struct source source;
	int result;

	if (!(stream = __qsym_readable(stream)))
		return EOF;
	source = (struct source){NEXT(stream), UNREAD(stream)};
	result = __qsym_scan(&source, format, targets);
	stream->position += source.used;
	stream->at_end |= source.ran_out;
	return result;
}

int vscanf(const char *format, va_list targets) { return vfscanf(stdin, format, targets); }
int __isoc99_vscanf(const char *format, va_list targets) { return vscanf(format, targets); }
int __isoc99_vfscanf(FILE *stream, const char *format, va_list targets) { return vfscanf(stream, format, targets); }

VARIADIC(fscanf, FILE *, vfscanf)
VARIADIC(__isoc99_fscanf, FILE *, vfscanf)

int scanf(const char *format, ...)
{
	va_list targets;

	va_start(targets, format);
	return vscanf(format, targets);
}

int __isoc99_scanf(const char *format, ...)
{
	va_list targets;

	va_start(targets, format);
	return vscanf(format, targets);
}
