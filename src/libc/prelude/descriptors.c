/* Nothing is buffered, so a descriptor and its stream are one thing. */
#include "stream.h"

static FILE *stream_of(unsigned descriptor)
{
	if (descriptor < 3)
		return descriptor == 0 ? stdin : descriptor == 1 ? stdout : stderr;
	if (descriptor < MOST_STREAMS && __qsym_streams[descriptor])
		return __qsym_streams[descriptor];
	return errno = EBADF, NULL;
}

long read(int descriptor, void *bytes, size_t count)
{
	FILE *stream = stream_of(descriptor);

	return stream && stream->reads ? fread(bytes, 1, count, stream) : (errno = EBADF, -1);
}

long write(int descriptor, const void *bytes, size_t count)
{
	FILE *stream = stream_of(descriptor);

	return stream && stream->writes ? fwrite(bytes, 1, count, stream) : (errno = EBADF, -1);
}

long lseek(int descriptor, long offset, int whence)
{
	FILE *stream = stream_of(descriptor);

	return stream && fseek(stream, offset, whence) == 0 ? ftell(stream) : -1;
}

long lseek64(int descriptor, long offset, int whence) { return lseek(descriptor, offset, whence); }
int close(int descriptor) { return stream_of(descriptor) ? fclose(stream_of(descriptor)) : -1; }
FILE *fdopen(int descriptor) { return stream_of(descriptor); }

int isatty(int descriptor)
{
	__qsym_assuming("no stream is a terminal");
	if (stream_of(descriptor))
		errno = ENOTTY;
	return 0;
}

int vdprintf(int descriptor, const char *format, va_list values)
{
	return stream_of(descriptor) ? vfprintf(stream_of(descriptor), format, values) : -1;
}

int dprintf(int descriptor, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	return vdprintf(descriptor, format, values);
}
