/* A stream is a position in a file, and a file is bytes in memory. */
#include "prelude.h"

#define EOF (-1)
#define LARGEST_FILE (1ul << 30)
#define MOST_STREAMS 256

typedef struct stream FILE;

enum { O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE, O_CREAT = 0100, O_EXCL = 0200, O_TRUNC = 01000, O_APPEND = 02000, O_DIRECTORY = 0200000 };
enum { O_TMPFILE = 020000000 | O_DIRECTORY };
enum { SEEK_SET, SEEK_CUR, SEEK_END };
enum { DEVICE = 020000, DIRECTORY = 040000, REGULAR = 0100000, PERMISSIONS = 07777 };

struct file {
	char *bytes;
	size_t size;
	unsigned mode, node, links;
	/* For a directory. */
	struct file *parent;
};

struct stream {
	/* streams.rs uses the fields up to `buffer`. The standard streams have no writer. */
	long (*write)(FILE *, const char *bytes, size_t count, long success, long failure);
	int descriptor;
	_Bool reads, writes, appends, at_end, failed;
	/* What the program has given to `setvbuf`. */
	char *buffer;
	struct file *file;
	size_t position;
	/* After `ungetc` of another byte than was read, `file` is a changed copy of this one's end. */
	struct file *original;
	size_t skipped;
	/* What the descriptors allow, which may be more than the stream does, and how many there are. */
	int access, descriptors;
	/* Whether the program has it as a `FILE`, and whether it has read or written since it last moved. */
	_Bool is_given, has_read, has_written, is_locked_by_caller;
};

/* What a path names. */
struct place {
	struct file *directory, *file;
	/* The last part of the path. */
	const char *name;
	size_t length;
	/* Null for `.`, `..` and `/`. */
	struct entry **link;
};

extern FILE *stdin, *stdout, *stderr;
/* By descriptor. The search for leaks knows this name. */
extern FILE *__qsym_streams[MOST_STREAMS];
extern FILE __qsym_standard_streams[3];

/* Whether the caller of the entry function passed it in, so that its fields mean nothing. */
_Bool __qsym_is_foreign(FILE *);
/* The stream to read in its place, with its file loaded; null if it cannot be read. */
FILE *__qsym_readable(FILE *);
/* The program has been given this descriptor, or this stream on it, and must not lose it. */
void __qsym_opened(int descriptor, FILE *);
void __qsym_closed(int descriptor);
/* Null, with `errno` set, if it is not open. */
FILE *__qsym_stream_of(unsigned descriptor);
/* Takes back what `ungetc` has changed. */
void __qsym_forget_pushed(FILE *);
/* False, with `errno` set, if a directory on the way is missing. The file itself may be. */
_Bool __qsym_find(const char *path, struct place *);
/* The same for a file that must exist. */
_Bool __qsym_find_file(const char *path, struct place *);
/* An empty one, in no directory. */
struct file *__qsym_new_file(unsigned mode);
/* Gives the file the name of a place that has none. */
void __qsym_link(const struct place *, struct file *);

int close(int);
size_t fread(void *, size_t, size_t, FILE *);
size_t fwrite(const void *, size_t, size_t, FILE *);
int fprintf(FILE *, const char *, ...);
int vfprintf(FILE *, const char *, va_list);
int fseek(FILE *, long, int);
long ftell(FILE *);
int fclose(FILE *);

/* Natively the stream goes through its buffer, which must still be there. */
#define TOUCH_BUFFER(stream) ((stream)->buffer ? (void)memcpy(&(char){0}, (stream)->buffer, 1) : (void)0)
#define ENDS_IN_SLASH(place) ((place).name[(place).length] != 0)
#define IS_DIRECTORY(file) ((file)->mode & DIRECTORY)
#define UNREAD(stream) ((stream)->file->size - LEAST((stream)->position, (stream)->file->size))
#define NEXT(stream) ((stream)->file->bytes + (stream)->position)
