/* Flags, positions and closing. */
#include "stream.h"

enum { SEEK_SET, SEEK_CUR, SEEK_END };

FILE *__qsym_streams[MOST_STREAMS];

static FILE *own(FILE *stream) { return __qsym_is_foreign(stream) ? stdin : stream; }

int feof(FILE *stream) { return own(stream)->at_end; }
int ferror(FILE *stream) { return own(stream)->failed; }
int fileno(FILE *stream) { return own(stream)->descriptor; }
void clearerr(FILE *stream) { own(stream)->at_end = own(stream)->failed = 0; }

int fclose(FILE *stream)
{
	if (own(stream)->descriptor > 2) {
		__qsym_streams[stream->descriptor] = NULL;
		__qsym_release(stream);
	}
	return 0;
}

/* Standard input behaves as a file would, and the other two as pipes. */
static FILE *seekable(FILE *stream)
{
	stream = own(stream);
	if (stream->write)
		return stream;
	if (!stream->reads)
		return errno = ESPIPE, NULL;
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
	stream->file = file;
	stream->original = NULL;
	stream->skipped = stream->at_end = 0;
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
