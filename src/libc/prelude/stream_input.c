/* Reading. The length of a line is one term, so a position may be symbolic. */
#include "stream.h"

enum { FIRST_LINE_BUFFER = 120 };

FILE *__qsym_readable(FILE *stream)
{
	static struct file input;

	if (__qsym_is_foreign(stream))
		stream = stdin;
	if (!stream->reads) {
		stream->failed = 1;
		return errno = EBADF, NULL;
	}
	TOUCH_BUFFER(stream);
	if (!stream->file) {
		input.bytes = __qsym_standard_input(&input.size);
		stream->file = &input;
	}
	if (IS_DIRECTORY(stream->file)) {
		stream->failed = 1;
		return errno = EISDIR, NULL;
	}
	stream->has_read = 1;
	stream->has_written = 0;
	return stream;
}

/* The stream to read, if it has a byte left. Once it has ended it has none, though the file may grow. */
static FILE *unfinished(FILE *stream)
{
	if (!(stream = __qsym_readable(stream)) || (stream->position < stream->file->size) & !stream->at_end)
		return stream;
	stream->at_end = 1;
	return NULL;
}

int fgetc(FILE *stream) { return (stream = unfinished(stream)) ? stream->file->bytes[stream->position++] & 0xff : EOF; }
int getc(FILE *stream) { return fgetc(stream); }
int getc_unlocked(FILE *stream) { return fgetc(stream); }
int fgetc_unlocked(FILE *stream) { return fgetc(stream); }
int _IO_getc(FILE *stream) { return fgetc(stream); }
int getchar(void) { return fgetc(stdin); }
int getchar_unlocked(void) { return fgetc(stdin); }

int ungetc(int byte, FILE *stream)
{
	if (byte == EOF || !(stream = __qsym_readable(stream)))
		return EOF;
	if (stream->position - 1 >= stream->file->size || NEXT(stream)[-1] != (char)byte) {
		struct file *copy = __qsym_reserve(sizeof *copy);

		copy->size = UNREAD(stream) + 1;
		copy->bytes = __qsym_reserve(copy->size);
		copy->bytes[0] = byte;
		memcpy(copy->bytes + 1, NEXT(stream), copy->size - 1);
		if (!stream->original)
			stream->original = stream->file;
		stream->file = copy;
		stream->skipped += stream->position - 1;
		stream->position = 1;
	}
	stream->position--;
	stream->at_end = 0;
	return byte & 0xff;
}

static void take(FILE *stream, char *target, size_t count)
{
	memcpy(target, NEXT(stream), count);
	stream->position += count;
}

size_t fread(void *target, size_t each, size_t count, FILE *stream)
{
	size_t wanted = each * count, unread;

	__qsym_room(target, wanted);
	if (!wanted || !(stream = unfinished(stream)))
		return 0;
	unread = stream->file->size - stream->position;
	stream->at_end |= unread < wanted;
	take(stream, target, LEAST(wanted, unread));
	return LEAST(wanted, unread) / each;
}

size_t fread_unlocked(void *target, size_t each, size_t count, FILE *stream) { return fread(target, each, count, stream); }

/* The length of the next line, with its end, but at most `most`. */
static size_t line_length(FILE *stream, char end, size_t most)
{
	size_t unread = stream->file->size - stream->position, reach = LEAST(most, unread);
	size_t before = __qsym_span(NEXT(stream), reach, &end, 1, 1);

	stream->at_end |= (before == unread) & (unread < most);
	return before + (before < reach);
}

char *fgets(char *line, int size, FILE *stream)
{
	size_t length = 0;

	if (size < 1)
		return NULL;
	__qsym_room(line, size);
	if (size > 1 && !(stream = unfinished(stream)))
		return NULL;
	if (size > 1)
		take(stream, line, length = line_length(stream, '\n', size - 1));
	line[length] = 0;
	return line;
}

char *fgets_unlocked(char *line, int size, FILE *stream) { return fgets(line, size, stream); }

/* The buffer grows as glibc's does, and is made even when there is no line. */
long getdelim(char **line, size_t *size, int end, FILE *stream)
{
	size_t length;

	if (!*line || !*size) {
		if (!(*line = malloc(*size = FIRST_LINE_BUFFER)))
			return -1;
	}
	__qsym_room(*line, *size);
	if (!(stream = unfinished(stream)))
		return -1;
	length = line_length(stream, end, -1);
	if (length >= *size) {
		size_t larger = length < 2 * *size ? 2 * *size : length + 1;
		char *moved = realloc(*line, larger);

		if (!moved)
			return -1;
		*line = moved;
		*size = larger;
	}
	take(stream, *line, length);
	(*line)[length] = 0;
	return length;
}

long __getdelim(char **line, size_t *size, int end, FILE *stream) { return getdelim(line, size, end, stream); }
long getline(char **line, size_t *size, FILE *stream) { return getdelim(line, size, '\n', stream); }
