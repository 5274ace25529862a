/* Opening streams. */
#include "stream.h"

enum { FOR_ALL = 0666, FOR_OWNER = 0600 };

static void reset(FILE *stream, int descriptor, int flags)
{
	int access = flags & O_ACCMODE;

	*stream = (FILE){__qsym_write_stream, descriptor, .reads = access != O_WRONLY, access != O_RDONLY, .slot = stream->slot};
	if (descriptor >= 3)
		__qsym_opened(descriptor, stream);
}

/* A stream in memory has a number past all descriptors, by which the search for leaks knows it. */
FILE *__qsym_new_stream(int descriptor, int flags)
{
	int slot = 3;
	FILE *stream;

	while (__qsym_streams[slot])
		if (++slot == MOST_DESCRIPTORS)
			return errno = EMFILE, NULL;
	if (slot == __qsym_stream_limit)
		__qsym_stream_limit++;
	__qsym_streams[slot] = stream = __qsym_reserve(sizeof *stream);
	stream->slot = slot;
	reset(stream, descriptor < 0 ? MOST_DESCRIPTORS + slot : __qsym_each(descriptor), flags);
	return stream;
}

/* Negative for a mode that means nothing. */
static int flags_of(const char *mode)
{
	int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
	int creation = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;

	if (*mode != 'r' && !creation)
		return errno = EINVAL, -1;
	return access | creation | (strchr(mode, 'x') ? O_EXCL : 0) | (strchr(mode, 'e') ? O_CLOEXEC : 0);
}

static void start_appending(struct description *description, int flags)
{
	description->flags |= flags & O_APPEND;
	if (!(flags & O_APPEND) || (flags & O_ACCMODE) != O_WRONLY || description->file->type != REGULAR)
		return;
	description->is_at_end = 1;
	if (!description->file->is_unloaded)
		__qsym_position(description);
}

static int open_by_mode(const char *path, int flags)
{
	int descriptor;

	if (flags < 0 || __qsym_fails("open", EACCES, EMFILE, flags & O_CREAT ? EISDIR : ELOOP))
		return -1;
	if ((descriptor = __qsym_open(AT_FDCWD, path, flags, FOR_ALL)) >= 0)
		start_appending(__qsym_descriptions[descriptor], flags);
	return descriptor;
}

FILE *fopen(const char *path, const char *mode)
{
	int flags = flags_of(mode), descriptor = open_by_mode(path, flags);
	struct file *file = descriptor < 0 ? NULL : __qsym_descriptions[descriptor]->file;
	FILE *stream = file ? __qsym_new_stream(descriptor, flags) : NULL;

	if (stream && file->device == TERMINAL)
		__qsym_fed(descriptor, file, stream);
	return stream;
}

FILE *fdopen(int descriptor, const char *mode)
{
	int flags = flags_of(mode);
	struct description *description = flags < 0 ? NULL : __qsym_description(descriptor);

	if (!description)
		return NULL;
	if (ACCESS(description) != O_RDWR && ACCESS(description) != (flags & O_ACCMODE))
		return errno = EINVAL, NULL;
	if (__qsym_fails("fdopen", ENOMEM))
		return NULL;
	if (!(description->flags & O_APPEND))
		start_appending(description, flags);
	return __qsym_new_stream(descriptor, flags);
}

/* The stream keeps its descriptor, and is closed if the file cannot be opened. */
FILE *freopen(const char *path, const char *mode, FILE *stream)
{
	int flags = flags_of(mode), descriptor;

	if (__qsym_is_foreign(stream) || stream->memory)
		__qsym_unmodelled("`freopen` of a `FILE` that is an input, or is in memory");
	__qsym_flush(stream);
	/* Programs do this to ask for binary mode, which changes nothing. */
	if (!path)
		return flags < 0 ? NULL : stream;
	descriptor = open_by_mode(path, flags);
	if (descriptor != stream->descriptor && __qsym_descriptions[stream->descriptor])
		__qsym_close(stream->descriptor);
	if (descriptor < 0)
		return stream->reads = stream->writes = 0, NULL;
	if (descriptor != stream->descriptor) {
		dup2(descriptor, stream->descriptor);
		__qsym_close(descriptor);
	}
	reset(stream, stream->descriptor, flags);
	return stream;
}

FILE *tmpfile(void)
{
	int descriptor;

	if (__qsym_fails("open", EMFILE, ENOSPC))
		return NULL;
	descriptor = __qsym_install(__qsym_describe(__qsym_new_file(REGULAR, FOR_OWNER), O_RDWR | O_LARGEFILE), 0, 0);
	return descriptor < 0 ? NULL : __qsym_new_stream(descriptor, O_RDWR);
}

FILE *fopen64(const char *path, const char *mode) { return fopen(path, mode); }
FILE *freopen64(const char *path, const char *mode, FILE *stream) { return freopen(path, mode, stream); }
FILE *tmpfile64(void) { return tmpfile(); }

static FILE *open_memory(struct file *file, int flags)
{
	FILE *stream = __qsym_fails("open", ENOMEM) ? NULL : __qsym_new_stream(-1, flags);

	if (stream)
		stream->memory = __qsym_describe(file, flags);
	return stream;
}

FILE *fmemopen(char *bytes, size_t size, const char *mode)
{
	struct file *file = __qsym_reserve(sizeof *file);

	if (*mode != 'r' || strchr(mode, '+'))
		__qsym_unmodelled("`fmemopen` for writing");
	__qsym_room(bytes, size);
	*file = (struct file){REGULAR, .bytes = bytes, size};
	return open_memory(file, O_RDONLY);
}

FILE *open_memstream(char **bytes, size_t *size)
{
	FILE *stream = open_memory(__qsym_new_file(REGULAR, 0), O_WRONLY);

	if (stream) {
		stream->told_bytes = bytes;
		stream->told_size = size;
	}
	return stream;
}
