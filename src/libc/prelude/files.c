/* Opening files, and writing to them. */
#include "stream.h"

enum { FOR_ALL = 0666, FOR_OWNER = 0600 };

static long write_file(FILE *stream, const char *bytes, size_t count, long success, long failure)
{
	struct file *file;

	__qsym_forget_pushed(stream);
	file = stream->file;
	if (stream->appends && stream->writes)
		stream->position = file->size;
	if (!stream->writes || stream->position > LARGEST_FILE - count) {
		stream->failed = 1;
		errno = stream->writes ? EFBIG : EBADF;
		return failure;
	}
	stream->has_read = 0;
	stream->has_written = 1;
	if (file->mode & DEVICE)
		return success;
	memcpy(NEXT(stream), bytes, count);
	stream->position += count;
	file->size += (stream->position - LEAST(file->size, stream->position)) * (count != 0);
	return success;
}

static FILE *new_stream(struct file *file, int flags, int least_descriptor)
{
	int descriptor = least_descriptor, access = flags & O_ACCMODE;
	FILE *stream;

	while (__qsym_streams[descriptor])
		if (++descriptor == MOST_STREAMS)
			return errno = EMFILE, NULL;
	/* `printf` and `puts` do not look at `stdout`. */
	if (descriptor == 1 || (descriptor < 3 && __qsym_standard_streams[descriptor].descriptors))
		__qsym_unmodelled("a file in the place of standard output, or of a stream that is still open");
	stream = descriptor < 3 ? &__qsym_standard_streams[descriptor] : __qsym_reserve(sizeof *stream);
	*stream = (FILE){write_file, descriptor, access != O_WRONLY, access != O_RDONLY, flags & O_APPEND, .file = file, .access = access, 1};
	return __qsym_streams[descriptor] = stream;
}

static FILE *open_stream(const char *path, int flags, unsigned mode, int least_descriptor)
{
	static const unsigned needed[] = {0400, 0200, 0600, 0600};
	struct place place;

	if (!(flags & O_CREAT ? __qsym_find(path, &place) : __qsym_find_file(path, &place)))
		return NULL;
	if (flags & O_CREAT && place.link && ENDS_IN_SLASH(place))
		return errno = EISDIR, NULL;
	if (!place.file) {
		__qsym_link(&place, place.file = __qsym_new_file(REGULAR | (mode & PERMISSIONS)));
		return new_stream(place.file, flags, least_descriptor);
	}
	if (flags & O_CREAT && flags & O_EXCL)
		return errno = EEXIST, NULL;
	if (IS_DIRECTORY(place.file) ? flags & (O_ACCMODE | O_CREAT | O_TRUNC) : flags & O_DIRECTORY)
		return errno = IS_DIRECTORY(place.file) ? EISDIR : ENOTDIR, NULL;
	if (needed[flags & O_ACCMODE] & ~place.file->mode)
		__qsym_assuming("the program may open any file, whatever its permissions");
	if (flags & O_TRUNC) {
		place.file->bytes = __qsym_reserve(LARGEST_FILE);
		place.file->size = 0;
	}
	return new_stream(place.file, flags, least_descriptor);
}

/* The mode is passed only with `O_CREAT`. A file that takes a standard descriptor is known by that number. */
int open(const char *path, int flags, unsigned mode)
{
	FILE *stream;

	if (!__qsym_is_set(mode) && (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE)) {
		__qsym_misuse("`open` may create a file, and is given no mode");
		mode = FOR_OWNER;
	}
	if (!(stream = open_stream(path, flags, mode, 0)))
		return -1;
	if (stream->descriptor >= 3)
		__qsym_opened(stream->descriptor, NULL);
	return stream->descriptor;
}

int open64(const char *path, int flags, unsigned mode) { return open(path, flags, mode); }
int creat(const char *path, unsigned mode) { return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode); }

static FILE *given(FILE *stream)
{
	if (stream)
		stream->is_given = 1;
	if (stream && stream->descriptor >= 3)
		__qsym_opened(stream->descriptor, stream);
	return stream;
}

/* Negative for a mode that means nothing. */
static int flags_of(const char *mode)
{
	int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
	int creation = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;

	return *mode != 'r' && !creation ? (errno = EINVAL, -1) : access | creation | (strchr(mode, 'x') ? O_EXCL : 0);
}

static FILE *open_by_mode(const char *path, const char *mode, int least_descriptor)
{
	int flags = flags_of(mode);
	FILE *stream = flags < 0 ? NULL : open_stream(path, flags, FOR_ALL, least_descriptor);

	if (stream && stream->appends && !stream->reads)
		stream->position = stream->file->size;
	return given(stream);
}

FILE *fdopen(int descriptor, const char *mode)
{
	int flags = flags_of(mode), access = flags & O_ACCMODE;
	FILE *stream = flags < 0 ? NULL : __qsym_stream_of(descriptor);

	if (!stream)
		return NULL;
	if (stream->access != O_RDWR && stream->access != access)
		return errno = EINVAL, NULL;
	if (stream->is_given)
		__qsym_unmodelled("a second stream on one open file");
	if (!stream->write)
		return stream;
	stream->descriptor = descriptor;
	stream->reads = access != O_WRONLY;
	stream->writes = access != O_RDONLY;
	if (flags & O_APPEND && !stream->appends && !stream->reads)
		stream->position = stream->file->size;
	stream->appends |= (flags & O_APPEND) != 0;
	return given(stream);
}

FILE *fopen(const char *path, const char *mode) { return open_by_mode(path, mode, 0); }
FILE *fopen64(const char *path, const char *mode) { return fopen(path, mode); }
FILE *tmpfile(void) { return given(new_stream(__qsym_new_file(REGULAR | FOR_OWNER), O_RDWR, 0)); }
FILE *tmpfile64(void) { return tmpfile(); }

FILE *fmemopen(char *bytes, size_t size, const char *mode)
{
	struct file *file = __qsym_reserve(sizeof *file);

	if (*mode != 'r' || strchr(mode, '+'))
		__qsym_unmodelled("`fmemopen` for writing");
	__qsym_room(bytes, size);
	*file = (struct file){bytes, size};
	/* It has no descriptor natively, so it must not take one that the program expects. */
	return given(new_stream(file, O_RDONLY, MOST_STREAMS / 2));
}

FILE *freopen(const char *path, const char *mode, FILE *stream)
{
	FILE *opened;

	if (!path || stream == stdout || __qsym_is_foreign(stream) || stream->descriptors != 1)
		__qsym_unmodelled("`freopen` with no name, of `stdout`, or of a `FILE` that is an input, closed or shared");
	if (!(opened = open_by_mode(path, mode, 3)))
		return NULL;
	__qsym_closed(opened->descriptor);
	__qsym_streams[opened->descriptor] = NULL;
	opened->descriptor = stream->descriptor;
	*stream = *opened;
	__qsym_release(opened);
	return stream;
}

FILE *freopen64(const char *path, const char *mode, FILE *stream) { return freopen(path, mode, stream); }

int mkstemp(char *path)
{
	static unsigned made;
	size_t length = strlen(path);
	struct place place;

	if (length < 6 || strcmp(path + length - 6, "XXXXXX") != 0)
		return errno = EINVAL, -1;
	do
		snprintf(path + length - 6, 7, "%06x", made++);
	while (__qsym_find(path, &place) && place.file);
	return open(path, O_RDWR | O_CREAT, FOR_OWNER);
}

int mkstemp64(char *path) { return mkstemp(path); }
