/* The flags and positions of streams, and closing them. */
#include "stream.h"

int feof(FILE *stream) { return OWN(stream)->at_end; }

/* A write whose result nobody has looked at may have failed. */
int ferror(FILE *stream)
{
	_Bool is_foreign = __qsym_is_foreign(stream);

	stream = is_foreign ? stdin : stream;
	if (!stream->failed && (is_foreign || (stream->writes && (stream->is_writing || !stream->write) && !stream->memory)))
		stream->failed = __qsym_fails("write", ENOSPC, EIO);
	if (stream->failed)
		__qsym_answered();
	return stream->failed;
}

int fileno(FILE *stream) { return OWN(stream)->memory ? (errno = EBADF, -1) : OWN(stream)->descriptor; }
void clearerr(FILE *stream) { OWN(stream)->at_end = OWN(stream)->failed = 0; }
int feof_unlocked(FILE *stream) { return feof(stream); }
int ferror_unlocked(FILE *stream) { return ferror(stream); }
int fileno_unlocked(FILE *stream) { return fileno(stream); }
void clearerr_unlocked(FILE *stream) { clearerr(stream); }
void flockfile(FILE *stream) { __qsym_is_foreign(stream); }
void funlockfile(FILE *stream) { flockfile(stream); }
int ftrylockfile(FILE *stream) { return flockfile(stream), 0; }

int fclose(FILE *stream)
{
	_Bool has_written;
	int result = 0;

	if (__qsym_is_foreign(stream))
		return -__qsym_fails("close", EIO);
	has_written = stream->writes && !stream->memory;
	if (!stream->is_reading)
		result = __qsym_flush(stream);
	if (stream->memory) {
		__qsym_closed(stream->descriptor);
	} else {
		struct description *description = __qsym_descriptions[stream->descriptor];

		/* What it has read ahead is lost with it, which only another descriptor can tell. */
		if (description && description->descriptors == 1)
			description->reader = 0;
		result |= __qsym_close(stream->descriptor);
	}
	stream->reads = stream->writes = stream->is_reading = stream->is_writing = 0;
	stream->buffer = stream->given_buffer = NULL;
	if (stream->slot >= 3) {
		__qsym_streams[stream->slot] = NULL;
		__qsym_release(stream);
	}
	return result || (has_written && __qsym_fails("close", ENOSPC, EIO)) ? EOF : 0;
}

long ftell(FILE *stream)
{
	struct description *description = __qsym_under(stream = OWN(stream));
	long position;

	if (!description)
		return -1;
	position = __qsym_seek(description, 0, stream->pending && description->flags & O_APPEND ? SEEK_END : SEEK_CUR);
	return position < 0 ? -1 : position + stream->pending - HELD(stream);
}

int fseek(FILE *stream, long offset, int whence)
{
	struct description *description = __qsym_under(stream = OWN(stream));

	if (whence < SEEK_SET || whence > SEEK_END)
		return errno = EINVAL, -1;
	if (!description || (stream->is_writing && __qsym_flush(stream) == EOF))
		return -1;
	if (__qsym_seek(description, offset - (whence == SEEK_CUR ? HELD(stream) : 0), whence) < 0)
		return -1;
	description->reader = stream->at_end = stream->is_reading = stream->is_writing = 0;
	stream->next = stream->end;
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
int fgetpos64(FILE *stream, long *position) { return fgetpos(stream, position); }
int fsetpos64(FILE *stream, const long *position) { return fsetpos(stream, position); }
