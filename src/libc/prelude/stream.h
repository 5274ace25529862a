/* A stream is a position in a file, and a file is bytes in memory. */
#include "prelude.h"

#define EOF (-1)

typedef struct stream FILE;

struct file {
	/* Larger than the file can grow, and zero past its end. */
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
};

extern FILE *stdin, *stdout, *stderr;
