/* A stream is a position in a file, and a file is bytes in memory. */
#include "prelude.h"

#define EOF (-1)
#define LARGEST_FILE (1ul << 30)
#define MOST_STREAMS 256

typedef struct stream FILE;

struct file {
	char *bytes;
	size_t size;
};

struct stream {
	/* streams.rs reads the first two fields. The standard streams have no writer. */
	long (*write)(FILE *, const char *bytes, size_t count, long success, long failure);
	int descriptor;
	_Bool reads, writes, appends, at_end, failed;
	struct file *file;
	size_t position;
	/* After `ungetc` of another byte than was read, `file` is a changed copy of this one's end. */
	struct file *original;
	size_t skipped;
};

extern FILE *stdin, *stdout, *stderr;
/* By descriptor, from 3 up. */
extern FILE *__qsym_streams[MOST_STREAMS];

/* Whether the caller of the entry function passed it in, so that its fields mean nothing. */
_Bool __qsym_is_foreign(FILE *);
/* The stream to read in its place, with its file loaded; null if it cannot be read. */
FILE *__qsym_readable(FILE *);

size_t fread(void *, size_t, size_t, FILE *);
size_t fwrite(const void *, size_t, size_t, FILE *);
int fprintf(FILE *, const char *, ...);
int vfprintf(FILE *, const char *, va_list);
int fseek(FILE *, long, int);
long ftell(FILE *);
int fclose(FILE *);

#define UNREAD(stream) ((stream)->file->size - LEAST((stream)->position, (stream)->file->size))
#define NEXT(stream) ((stream)->file->bytes + (stream)->position)
