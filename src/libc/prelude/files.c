/* A file system in memory: one directory, in which any string is a name. It starts empty. */
#include "stream.h"

enum { O_WRONLY = 1, O_RDWR = 2, O_ACCMODE = 3, O_CREAT = 0100, O_EXCL = 0200, O_TRUNC = 01000, O_APPEND = 02000 };

static struct entry {
	struct entry *next;
	char *name;
	struct file *file;
} *entries;

static long write_file(FILE *stream, const char *bytes, size_t count, long success, long failure)
{
	struct file *file = stream->file;

	if (stream->appends)
		stream->position = file->size;
	if (!stream->writes || stream->position > LARGEST_FILE - count) {
		stream->failed = 1;
		errno = stream->writes ? EFBIG : EBADF;
		return failure;
	}
	memcpy(NEXT(stream), bytes, count);
	stream->position += count;
	file->size += (stream->position - LEAST(file->size, stream->position)) * (count != 0);
	return success;
}

/* Untouched bytes cost nothing, so a file has all its room from the start. */
static struct file *emptied(struct file *file)
{
	*file = (struct file){__qsym_reserve(LARGEST_FILE), 0};
	return file;
}

static struct file *new_file(void) { return emptied(__qsym_reserve(sizeof(struct file))); }

static FILE *new_stream(struct file *file, int flags)
{
	int descriptor = 3, access = flags & O_ACCMODE;
	FILE *stream;

	while (__qsym_streams[descriptor])
		if (++descriptor == MOST_STREAMS)
			return errno = EMFILE, NULL;
	stream = __qsym_streams[descriptor] = __qsym_reserve(sizeof *stream);
	*stream = (FILE){write_file, descriptor, access != O_WRONLY, access != 0, flags & O_APPEND, .file = file};
	return stream;
}

/* The link to the entry of this name, or the null one at the end. */
static struct entry **find(const char *name)
{
	struct entry **link = &entries;

	__qsym_assuming("no file exists until the program makes it");
	/* Checks the name even when there is nothing to compare it with. */
	strlen(name);
	while (*link && strcmp((*link)->name, name) != 0)
		link = &(*link)->next;
	return link;
}

static void add(const char *name, struct file *file)
{
	struct entry *entry = __qsym_reserve(sizeof *entry);

	*entry = (struct entry){entries, strcpy(__qsym_reserve(strlen(name) + 1), name), file};
	entries = entry;
}

static FILE *open_stream(const char *name, int flags)
{
	struct entry *entry = *find(name);

	if (entry && flags & O_CREAT && flags & O_EXCL)
		return errno = EEXIST, NULL;
	if (entry)
		return new_stream(flags & O_TRUNC ? emptied(entry->file) : entry->file, flags);
	if (!(flags & O_CREAT) || !*name)
		return errno = ENOENT, NULL;
	add(name, new_file());
	return new_stream(entries->file, flags);
}

int open(const char *name, int flags)
{
	FILE *stream = open_stream(name, flags);

	return stream ? stream->descriptor : -1;
}

int open64(const char *name, int flags) { return open(name, flags); }
int creat(const char *name) { return open(name, O_WRONLY | O_CREAT | O_TRUNC); }

FILE *fopen(const char *name, const char *mode)
{
	int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? 0 : O_WRONLY;
	int creation = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
	FILE *stream;

	if (*mode != 'r' && !creation)
		return errno = EINVAL, NULL;
	stream = open_stream(name, access | creation | (strchr(mode, 'x') ? O_EXCL : 0));
	if (stream && stream->appends && !stream->reads)
		stream->position = stream->file->size;
	return stream;
}

FILE *fopen64(const char *name, const char *mode) { return fopen(name, mode); }
FILE *tmpfile(void) { return new_stream(new_file(), O_RDWR); }
FILE *tmpfile64(void) { return tmpfile(); }

FILE *fmemopen(char *bytes, size_t size, const char *mode)
{
	struct file *file = __qsym_reserve(sizeof *file);

	if (*mode != 'r' || strchr(mode, '+'))
		__qsym_unmodelled("`fmemopen` for writing");
	*file = (struct file){bytes, size};
	return new_stream(file, 0);
}

FILE *freopen(const char *name, const char *mode, FILE *stream)
{
	FILE *opened;

	/* `printf` and `puts` do not look at `stdout`. */
	if (!name || stream == stdout || __qsym_is_foreign(stream))
		__qsym_unmodelled("`freopen` with no name, of `stdout` or of a `FILE` that is an input");
	if (!(opened = fopen(name, mode)))
		return NULL;
	__qsym_streams[opened->descriptor] = NULL;
	opened->descriptor = stream->descriptor;
	*stream = *opened;
	__qsym_release(opened);
	return stream;
}

FILE *freopen64(const char *name, const char *mode, FILE *stream) { return freopen(name, mode, stream); }

int mkstemp(char *name)
{
	static unsigned made;
	size_t length = strlen(name);

	if (length < 6 || strcmp(name + length - 6, "XXXXXX") != 0)
		return errno = EINVAL, -1;
	do
		snprintf(name + length - 6, 7, "%06x", made++);
	while (*find(name));
	return open(name, O_RDWR | O_CREAT);
}

struct status {
	long device, node, links;
	unsigned mode, owner, group;
	long special_device, size, block_size, blocks, times[6], reserved[3];
};

static int describe(const struct file *file, struct status *status)
{
	enum { PRIVATE_REGULAR_FILE = 0100600 };

	*status = (struct status){.links = 1, PRIVATE_REGULAR_FILE, .size = file->size, 4096, (file->size + 511) / 512};
	return 0;
}

int stat(const char *name, struct status *status)
{
	return *find(name) ? describe((*find(name))->file, status) : (errno = ENOENT, -1);
}

int fstat(unsigned descriptor, struct status *status)
{
	if (descriptor < 3)
		__qsym_unmodelled("`fstat` of a standard stream");
	if (descriptor >= MOST_STREAMS || !__qsym_streams[descriptor])
		return errno = EBADF, -1;
	return describe(__qsym_streams[descriptor]->file, status);
}

int stat64(const char *name, struct status *status) { return stat(name, status); }
int fstat64(int descriptor, struct status *status) { return fstat(descriptor, status); }
int access(const char *name) { return *find(name) ? 0 : (errno = ENOENT, -1); }

int unlink(const char *name)
{
	struct entry **link = find(name);

	if (!*link)
		return errno = ENOENT, -1;
	*link = (*link)->next;
	return 0;
}

int remove(const char *name) { return unlink(name); }

int rename(const char *old, const char *new)
{
	struct entry *entry = *find(old);

	if (unlink(old) != 0)
		return -1;
	if (*find(new))
		unlink(new);
	add(new, entry->file);
	return 0;
}
