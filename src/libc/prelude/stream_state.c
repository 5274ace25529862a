/* Flags, positions and closing. */
#include "stream.h"

static FILE *own(FILE *stream) { return __qsym_is_foreign(stream) ? stdin : stream; }

int feof(FILE *stream) { return own(stream)->at_end; }
int ferror(FILE *stream) { return own(stream)->failed; }
int fileno(FILE *stream) { return own(stream)->descriptor; }
void clearerr(FILE *stream) { own(stream)->at_end = own(stream)->failed = 0; }
int feof_unlocked(FILE *stream) { return feof(stream); }
int ferror_unlocked(FILE *stream) { return ferror(stream); }
int fileno_unlocked(FILE *stream) { return fileno(stream); }
void clearerr_unlocked(FILE *stream) { clearerr(stream); }

static _Bool was_closed[MOST_STREAMS];

FILE *__qsym_stream_of(unsigned descriptor)
{
	if (descriptor >= MOST_STREAMS)
		return errno = EBADF, NULL;
	if (__qsym_streams[descriptor])
		return __qsym_streams[descriptor];
	/*
	 * A program may ask whether a standard descriptor is open. One from the caller was open before, so it is none
	 * that the program has opened since.
	 */
	if ((descriptor < 3 ? !__qsym_is_result_used() : !__qsym_is_symbolic(descriptor)) && was_closed[descriptor])
		__qsym_misuse("a descriptor is used after it was closed");
	return errno = EBADF, NULL;
}

static _Bool is_standard(const FILE *stream)
{
	return stream == __qsym_standard_streams || stream == __qsym_standard_streams + 1 || stream == __qsym_standard_streams + 2;
}

static void drop_if_unused(FILE *stream)
{
	if (!stream->descriptors && !stream->is_given && !is_standard(stream))
		__qsym_release(stream);
}

int close(int descriptor)
{
	FILE *stream = __qsym_stream_of(descriptor);

	if (!stream)
		return -1;
	__qsym_closed(descriptor);
	was_closed[descriptor] = 1;
	__qsym_streams[descriptor] = NULL;
	stream->descriptors--;
	if (descriptor == stream->descriptor)
		stream->reads = stream->writes = 0;
	drop_if_unused(stream);
	return 0;
}

int fclose(FILE *stream)
{
	int result;

	if (__qsym_is_foreign(stream))
		return 0;
	if (stream->has_written)
		TOUCH_BUFFER(stream);
	stream->buffer = NULL;
	result = close(stream->descriptor);
	stream->is_given = 0;
	drop_if_unused(stream);
	return result;
}

void __qsym_forget_pushed(FILE *stream)
{
	if (stream->original) {
		stream->file = stream->original;
		stream->position += stream->skipped;
		stream->original = NULL;
		stream->skipped = 0;
	}
}

/* Standard input behaves as a file would, and the other two as pipes. */
static FILE *seekable(FILE *stream)
{
	stream = own(stream);
	if (stream->write)
		return stream;
	if (!stream->reads)
		return errno = stream->descriptors ? ESPIPE : EBADF, NULL;
	return __qsym_readable(stream);
}

long ftell(FILE *stream) { return (stream = seekable(stream)) ? stream->skipped + stream->position : -1; }

int fseek(FILE *stream, long offset, int whence)
{
	struct file *file;

	if (!(stream = seekable(stream)))
		return -1;
	file = stream->original ? stream->original : stream->file;
	offset += whence == SEEK_CUR ? ftell(stream) : whence == SEEK_END ? file->size : 0;
	if (offset < 0 || whence < SEEK_SET || whence > SEEK_END)
		return errno = EINVAL, -1;
	__qsym_forget_pushed(stream);
	stream->at_end = stream->has_read = stream->has_written = 0;
	stream->position = offset;
	return 0;
}

void rewind(FILE *stream)
{
	fseek(stream, 0, SEEK_SET);
	clearerr(stream);
}

long ftello(FILE *stream) { return ftell(stream); }
long ftello64(FILE *stream) { return ftell(stream); }
int fseeko(FILE *stream, long offset, int whence) { return fseek(stream, offset, whence); }
int fseeko64(FILE *stream, long offset, int whence) { return fseek(stream, offset, whence); }
int fgetpos(FILE *stream, long *position) { return (*position = ftell(stream)) < 0 ? -1 : 0; }
int fsetpos(FILE *stream, const long *position) { return fseek(stream, *position, SEEK_SET); }
