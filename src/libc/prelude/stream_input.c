/* Reading streams. */
#include "stream.h"

enum { FIRST_LINE_BUFFER = 120, MOST_PUSHED = 1 << 20 };

/* Natively the stream goes through its buffer, which must still be there. */
#define TOUCH_BUFFER(stream) ((stream)->given_buffer ? (void)memmove((stream)->given_buffer, (stream)->given_buffer, 1) : (void)0)

static void hold(FILE *stream, struct description *description, size_t count)
{
	if (!stream->held)
		stream->held = __qsym_reserve(2 * LARGEST_FILE);
	if (!HELD(stream))
		stream->next = stream->end = MOST_PUSHED;
	memcpy(stream->held + stream->end, description->file->bytes + description->position, count);
	stream->end += count;
	__qsym_advance(description, count);
}

static size_t block_of(const FILE *stream) { return stream->buffering == UNBUFFERED ? 1 : stream->given_buffer ? stream->capacity : BLOCK; }

/* glibc has read whole blocks since the stream began to read. */
static void settle(FILE *stream, struct description *description)
{
	size_t block = block_of(stream), seen = MOST(description->position, stream->looked_to) - stream->first_read;
	size_t ahead = stream->first_read + (seen + block - 1) / block * block - description->position;
	_Bool failed = 0;

	description->reader = 0;
	if (!stream->at_end && ahead && description->file->type != DEVICE) {
		size_t available = __qsym_available(description, 0, ahead, &failed);

		hold(stream, description, LEAST(ahead, available));
	}
}

static void settle_readers(struct file *file)
{
	file->has_streams = 0;
	for (int descriptor = 0; descriptor < __qsym_descriptor_limit; descriptor++) {
		struct description *description = __qsym_descriptions[descriptor];

		if (description && description->file == file && description->reader)
			settle(__qsym_streams[description->reader - 1], description);
	}
}

FILE *__qsym_readable(FILE *stream)
{
	stream = OWN(stream);
	if (!stream->reads)
		return stream->failed = 1, errno = EBADF, NULL;
	TOUCH_BUFFER(stream);
	/* A program that asks neither `ferror` nor `feof` cannot tell an error from the end. */
	if (__qsym_habits() & TESTS_STREAMS && !stream->memory && !stream->at_end && __qsym_fails("read", EIO, EISDIR))
		return stream->failed = 1, NULL;
	if (stream->is_writing && __qsym_flush(stream) == EOF)
		return NULL;
	if (!HELD(stream) && __qsym_interrupt && __qsym_under(stream) && IS_LIVE(__qsym_under(stream)->file) && IS_INTERRUPTED())
		return stream->failed = 1, NULL;
	stream->is_writing = 0;
	stream->is_reading = 1;
	return stream;
}

static void start_reading(FILE *stream, struct description *description)
{
	if (description->reader)
		settle_readers(description->file);
	description->reader = stream->slot + 1;
	stream->first_read = stream->looked_to = __qsym_position(description);
	description->file->has_streams = 1;
	__qsym_settle_readers = settle_readers;
}

void __qsym_peek(FILE *stream, size_t wanted, struct window *window)
{
	struct description *description = __qsym_under(stream);
	size_t held = HELD(stream), more = 0;

	*window = (struct window){stream->held + stream->next, held};
	if (held && held >= wanted)
		return;
	window->has_failed = !description;
	if (description && !stream->at_end) {
		if (!held && description->reader != stream->slot + 1)
			start_reading(stream, description);
		more = __qsym_available(description, wanted - held, wanted - held, &window->has_failed);
		if (held) {
			size_t block = block_of(stream), blocks = (wanted - held + block - 1) / block * block;

			hold(stream, description, LEAST(more, blocks));
			window->size = HELD(stream);
		} else {
			window->bytes = description->file->bytes + description->position;
			window->size = more;
			stream->looked_to = description->position + (more != 0);
		}
		if (description->file->is_partial || description->file->writers || description->file->device == RANDOM || held)
			window->is_last = window->size < wanted;
		else
			window->is_last = 1;
	} else {
		window->is_last = 1;
	}
	stream->failed |= window->has_failed;
}

void __qsym_skip(FILE *stream, size_t count)
{
	if (HELD(stream))
		stream->next += count;
	else if (!__qsym_is_certain(!count))
		__qsym_advance(__qsym_under(stream), count);
}

static int next_byte(FILE *stream)
{
	struct window window;

	__qsym_peek(stream, 1, &window);
	if (!window.size)
		return RAN_OUT(stream, window, 1), EOF;
	__qsym_skip(stream, 1);
	return *window.bytes & 0xff;
}

int fgetc(FILE *stream) { return (stream = __qsym_readable(stream)) ? next_byte(stream) : EOF; }
int getc(FILE *stream) { return fgetc(stream); }
int getc_unlocked(FILE *stream) { return fgetc(stream); }
int fgetc_unlocked(FILE *stream) { return fgetc(stream); }
int _IO_getc(FILE *stream) { return fgetc(stream); }
int getchar(void) { return fgetc(stdin); }
int getchar_unlocked(void) { return fgetc(stdin); }

int ungetc(int byte, FILE *stream)
{
	struct description *description;

	stream = OWN(stream);
	if (byte == EOF || !stream->reads || !(description = __qsym_under(stream)))
		return EOF;
	if (stream->is_writing)
		__qsym_flush(stream);
	stream->is_writing = 0;
	stream->is_reading = 1;
	if (!HELD(stream) && description->reader == stream->slot + 1 && description->position > stream->first_read &&
	    __qsym_is_certain(description->file->bytes[description->position - 1] == (char)byte)) {
		stream->looked_to = description->position;
		__qsym_advance(description, -1);
	} else {
		if (description->reader)
			settle_readers(description->file);
		hold(stream, description, 0);
		stream->held[--stream->next] = byte;
	}
	stream->at_end = 0;
	return byte & 0xff;
}

static void offer_overflow(FILE *stream, const void *target, size_t count)
{
	if (!HELD(stream) && __qsym_under(stream))
		__qsym_offer_overflow(__qsym_under(stream), 0, target, count);
}

size_t fread(void *target, size_t each, size_t count, FILE *stream)
{
	size_t wanted = each * count, got;
	struct window window;

	if (!wanted || !(stream = __qsym_readable(stream)))
		return __qsym_room(target, wanted), 0;
	offer_overflow(stream, target, wanted);
	__qsym_peek(stream, wanted, &window);
	memcpy(target, window.bytes, got = LEAST(wanted, window.size));
	__qsym_room(target, wanted);
	__qsym_skip(stream, got);
	RAN_OUT(stream, window, got < wanted);
	return got / each;
}

size_t fread_unlocked(void *target, size_t each, size_t count, FILE *stream) { return fread(target, each, count, stream); }

struct line {
	struct window window;
	/* How many bytes are known to come before its end. */
	size_t before;
};

/* Whether the line may go on past the bytes that are now known. */
static _Bool search_on(FILE *stream, struct line *line, char end, size_t most)
{
	size_t reach;

	__qsym_peek(stream, line->before + 1, &line->window);
	reach = LEAST(most, line->window.size);
	line->before += __qsym_span(line->window.bytes + line->before, reach - line->before, &end, 1, 1);
	return !line->window.is_last && (line->before == reach) & (reach < most);
}

/* The length of the next line, with its end, but at most `most`. The first search stands outside the loop, which a proof never enters. */
static size_t find_line(FILE *stream, struct line *line, char end, size_t most)
{
	line->before = 0;
	if (search_on(stream, line, end, most))
		while (search_on(stream, line, end, most))
			;
	RAN_OUT(stream, line->window, (line->before == line->window.size) & (line->before < most));
	return line->before + (line->before < LEAST(most, line->window.size));
}

static void take_line(FILE *stream, const struct line *line, char *target, size_t length)
{
	memcpy(target, line->window.bytes, length);
	target[length] = 0;
	__qsym_skip(stream, length);
}

char *fgets(char *target, int size, FILE *stream)
{
	struct line line;
	size_t length;

	if (size < 1)
		return NULL;
	if (size == 1)
		return *target = 0, target;
	if (!(stream = __qsym_readable(stream)))
		return NULL;
	offer_overflow(stream, target, size);
	length = find_line(stream, &line, '\n', size - 1);
	if (line.window.size)
		take_line(stream, &line, target, length);
	__qsym_room(target, size);
	return line.window.size ? target : NULL;
}

char *fgets_unlocked(char *line, int size, FILE *stream) { return fgets(line, size, stream); }

char *gets(char *target)
{
	FILE *stream = __qsym_readable(stdin);
	struct line line;
	size_t length;

	if (!stream)
		return NULL;
	offer_overflow(stream, target, -1);
	length = find_line(stream, &line, '\n', -1);
	if (!line.window.size)
		return NULL;
	take_line(stream, &line, target, line.before);
	__qsym_skip(stream, length - line.before);
	return target;
}

/* The buffer grows as glibc's does, and is made even when there is no line. */
long getdelim(void *told_target, void *told_size, int end, FILE *stream)
{
	char *target = LOAD_POINTER(told_target);
	size_t size = target ? __qsym_load_word(told_size) : 0, length;
	struct line line;

	if (!size) {
		__qsym_store_word(told_size, size = FIRST_LINE_BUFFER);
		STORE_POINTER(told_target, target = malloc(size));
		if (!target)
			return -1;
	}
	__qsym_room(target, size);
	if (!(stream = __qsym_readable(stream)))
		return -1;
	length = find_line(stream, &line, end, -1);
	if (!line.window.size)
		return -1;
	if (length >= size) {
		size = length < 2 * size ? 2 * size : length + 1;
		if (!(target = realloc(target, size)))
			return -1;
		STORE_POINTER(told_target, target);
		__qsym_store_word(told_size, size);
	}
	take_line(stream, &line, target, length);
	return length;
}

long __getdelim(void *line, void *size, int end, FILE *stream) { return getdelim(line, size, end, stream); }
long getline(void *line, void *size, FILE *stream) { return getdelim(line, size, '\n', stream); }
