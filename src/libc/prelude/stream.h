/*
 * A stream buffers what it writes as glibc's does. It reads straight from its description, and takes what glibc
 * would have read ahead only when something else could tell.
 */
#pragma once
#include "file.h"

#define EOF (-1)

typedef struct stream FILE;

enum buffering { FULLY_BUFFERED, LINE_BUFFERED, UNBUFFERED };

struct stream {
	/* streams.rs uses the fields up to `given_buffer`. A standard stream has no writer while it is the console's. */
	long (*write)(FILE *, const char *bytes, size_t count, long success, long failure);
	int descriptor;
	_Bool failed, at_end, reads, writes;
	/* What the program has given to `setvbuf`. */
	char *given_buffer;

	enum buffering buffering;
	char *buffer;
	size_t capacity, pending;
	/* Whether it has written, or read, since it last moved. */
	_Bool is_writing, is_reading;
	/* Bytes that come before the description's: those read ahead, and those pushed back. */
	char *held;
	size_t next, end;
	/* Where it began to read straight from its description, and how far it has at least looked since. */
	size_t first_read, looked_to;

	/* For a stream in memory, which has no descriptor. */
	struct description *memory;
	/* For `open_memstream`, where the program is told of the bytes. */
	char **told_bytes, *told_block;
	size_t *told_size;
	/* Its place in `__qsym_streams`. */
	int slot;
	signed char orientation;
	_Bool is_locked_by_caller;
};

/* Bytes that a stream has yet to give. */
struct window {
	const char *bytes;
	size_t size;
	/* Whether no more can follow, and whether that is because of an error. */
	_Bool is_last, has_failed;
};

extern FILE *stdin, *stdout, *stderr;
/* The search for leaks knows this name. */
extern FILE *__qsym_streams[MOST_DESCRIPTORS];
extern int __qsym_stream_limit;

/* Whether the caller of the entry function passed it in, so that its fields mean nothing. */
_Bool __qsym_is_foreign(FILE *);
/* Null, with `errno` set, if its descriptor has been closed. */
struct description *__qsym_under(FILE *);
FILE *__qsym_new_stream(int descriptor, int flags);
/* The stream to read in its place; null if it cannot be read, or the call fails. */
FILE *__qsym_readable(FILE *);
/* At least `wanted` bytes, unless the stream ends before. */
void __qsym_peek(FILE *, size_t wanted, struct window *);
void __qsym_skip(FILE *, size_t count);
/* Notes that a read has wanted more than the window has, if it has. */
#define RAN_OUT(stream, window, has_run_out) ((stream)->at_end |= (has_run_out) & !(window).has_failed)
/* Writes what is pending, and gives back what was read ahead. */
int __qsym_flush(FILE *);
long __qsym_write_stream(FILE *, const char *bytes, size_t count, long success, long failure);
/* Tells `qsym run` how standard output is buffered, or for -1 only flushes it. */
void __qsym_buffer_console(int buffering);

size_t fwrite(const void *, size_t, size_t, FILE *);
int fprintf(FILE *, const char *, ...);
int vfprintf(FILE *, const char *, va_list);
int fclose(FILE *);

#define OWN(stream) (__qsym_is_foreign(stream) ? stdin : (stream))
#define HELD(stream) ((stream)->end - (stream)->next)
