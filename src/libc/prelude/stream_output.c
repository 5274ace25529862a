/* The buffers of streams that are written. */
#include "stream.h"

/* Makes `printf` and `puts` go through this stream. */
void __qsym_redirect(FILE *);
/* Runs the function at the exit, after all other handlers. */
void __qsym_at_last(void (*)(void));
void *memrchr(const void *, int, size_t);

struct description *__qsym_under(FILE *stream) { return stream->memory ? stream->memory : __qsym_description(stream->descriptor); }

void __qsym_leave_console(int descriptor)
{
	FILE *stream = __qsym_streams[descriptor];

	if (!stream->write && descriptor == 1)
		__qsym_redirect(stream);
	stream->write = __qsym_write_stream;
}

/* The block that `open_memstream` shows is made anew each time, as glibc's may be. */
static void tell(FILE *stream)
{
	const struct file *file = stream->memory->file;
	char *block = realloc(stream->told_block, file->size + 1);

	if (block) {
		STORE_POINTER(stream->told_bytes, stream->told_block = memcpy(block, file->bytes, file->size + 1));
		__qsym_store_word(stream->told_size, LEAST(file->size, stream->memory->position));
	}
}

static _Bool put(FILE *stream, const char *bytes, size_t count)
{
	struct description *description = __qsym_under(stream);

	if (description && ACCESS(description) == O_RDONLY)
		errno = EBADF;
	else if (description && __qsym_put(description, bytes, count) == count)
		return 1;
	return stream->failed = 1, 0;
}

static _Bool drain(FILE *stream, size_t count)
{
	_Bool is_done = !count || put(stream, stream->buffer, count);

	memmove(stream->buffer, stream->buffer + count, stream->pending -= count);
	return is_done;
}

/* What was pushed back is lost. A pipe cannot take bytes back, so it keeps them. */
static void stop_reading(FILE *stream)
{
	struct description *description = __qsym_under(stream);

	if (!description || description->file->type == PIPE || description->file->type == SOCKET)
		return;
	description->position -= LEAST(HELD(stream), description->position);
	description->reader = stream->is_reading = 0;
	stream->next = stream->end;
}

int __qsym_flush(FILE *stream)
{
	_Bool is_done = 1;

	if (stream->is_reading)
		stop_reading(stream);
	if (stream->write && stream->is_writing)
		is_done = drain(stream, stream->pending);
	if (!stream->write && stream->descriptor == 1)
		__qsym_buffer_console(-1);
	if (stream->told_bytes)
		tell(stream);
	return is_done ? 0 : EOF;
}

static int flush_all(void)
{
	int result = 0;

	for (int slot = 1; slot < __qsym_stream_limit; slot++)
		if (__qsym_streams[slot] && !__qsym_streams[slot]->is_reading)
			result |= __qsym_flush(__qsym_streams[slot]);
	return result;
}

static void flush_at_exit(void) { flush_all(); }

/* The flush at the exit matters only if it prints, or uses the program's own memory. */
static void start_writing(FILE *stream)
{
	static _Bool flushes_at_exit;
	struct description *description = __qsym_under(stream);

	if (stream->is_reading)
		stop_reading(stream);
	if (!stream->buffer)
		stream->buffer = __qsym_reserve(stream->capacity = BLOCK);
	if (!flushes_at_exit && !stream->memory && (stream->given_buffer || (description && description->console))) {
		flushes_at_exit = 1;
		__qsym_at_last(flush_at_exit);
	}
}

/* What does not fit fills the buffer, which is then written with as many whole blocks as there are. */
static _Bool buffer(FILE *stream, const char *bytes, size_t count)
{
	enum { SMALLEST_BLOCK = 128 };
	size_t room = stream->is_writing ? stream->capacity - stream->pending : 0, direct;

	stream->is_writing = 1;
	if (count > room) {
		memcpy(stream->buffer + stream->pending, bytes, room);
		stream->pending += room;
		bytes += room;
		count -= room;
		direct = stream->capacity < SMALLEST_BLOCK ? count : count - count % stream->capacity;
		if (!drain(stream, stream->pending) || (direct && !put(stream, bytes, direct)))
			return 0;
		bytes += direct;
		count -= direct;
	}
	memcpy(stream->buffer + stream->pending, bytes, count);
	stream->pending += count;
	return 1;
}

long __qsym_write_stream(FILE *stream, const char *bytes, size_t count, long success, long failure)
{
	const char *newline;

	if (!stream->writes)
		return stream->failed = 1, errno = EBADF, failure;
	if (!stream->memory && __qsym_fails("write", ENOSPC, EIO))
		return stream->failed = 1, failure;
	if (__qsym_is_certain(!count))
		return success;
	if (!stream->is_writing)
		start_writing(stream);
	if (stream->buffering == UNBUFFERED || stream->memory)
		return stream->is_writing = 1, put(stream, bytes, count) ? success : failure;
	if (!buffer(stream, bytes, count))
		return failure;
	if (stream->buffering == LINE_BUFFERED && (newline = memrchr(stream->buffer, '\n', stream->pending)))
		return drain(stream, newline + 1 - stream->buffer) ? success : failure;
	return success;
}

int fflush(FILE *stream)
{
	int result;

	if (stream && __qsym_is_foreign(stream))
		stream = stdout;
	result = stream ? __qsym_flush(stream) : flush_all();
	if ((!stream || (stream->writes && !stream->memory)) && __qsym_fails("flush", ENOSPC, EIO))
		return (stream ? stream : stdout)->failed = 1, EOF;
	return result;
}

int fflush_unlocked(FILE *stream) { return fflush(stream); }

int setvbuf(FILE *stream, char *buffer, unsigned buffering, size_t size)
{
	if (buffering > UNBUFFERED)
		return EOF;
	if (buffering == UNBUFFERED || !size)
		buffer = NULL;
	/* Only the ends are touched, since the bytes may be unset. */
	if (buffer)
		memmove(buffer, buffer, 1), __qsym_room(buffer, size);
	if (__qsym_is_foreign(stream))
		return 0;
	if (buffer || buffering == UNBUFFERED) {
		__qsym_flush(stream);
		stream->buffer = stream->given_buffer = buffer;
		stream->capacity = size;
		stream->is_writing = 0;
	}
	stream->buffering = buffering;
	if (!stream->write && stream->descriptor == 1)
		__qsym_buffer_console(buffering);
	return 0;
}

void setbuffer(FILE *stream, char *buffer, size_t size) { setvbuf(stream, buffer, buffer ? FULLY_BUFFERED : UNBUFFERED, size); }
void setbuf(FILE *stream, char *buffer) { setbuffer(stream, buffer, 8192); }
void setlinebuf(FILE *stream) { setvbuf(stream, NULL, LINE_BUFFERED, 0); }

int vdprintf(int descriptor, const char *format, va_list values)
{
	FILE stream = {__qsym_write_stream, descriptor, .writes = 1, .buffering = UNBUFFERED, .is_writing = 1};

	return __qsym_description(descriptor) ? vfprintf(&stream, format, values) : -1;
}

int dprintf(int descriptor, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	return vdprintf(descriptor, format, values);
}
