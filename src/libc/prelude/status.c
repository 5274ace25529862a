/* What a file is, apart from its bytes. */
#include "stream.h"

struct status {
	long device, node, links;
	unsigned mode, owner, group;
	long special_device, size, block_size, blocks, times[6], reserved[3];
};

static struct file *named(const char *path)
{
	struct place place;

	return __qsym_find_file(path, &place) ? place.file : NULL;
}

static struct file *opened(int descriptor)
{
	FILE *stream = __qsym_stream_of(descriptor);

	if (stream && !stream->write)
		__qsym_unmodelled("the status of a standard stream");
	return !stream ? NULL : stream->original ? stream->original : stream->file;
}

static int describe(const struct file *file, struct status *status)
{
	enum { BLOCK = 4096, SECTOR = 512 };

	if (!file)
		return -1;
	__qsym_assuming("a file's times and owner are zero, and its blocks have 4,096 bytes");
	*status = (struct status){1, file->node, file->links, file->mode, .size = file->size, BLOCK};
	status->blocks = (file->size + BLOCK - 1) / BLOCK * (BLOCK / SECTOR);
	return 0;
}

static int permit(struct file *file, unsigned mode)
{
	if (!file)
		return -1;
	file->mode = (file->mode & ~PERMISSIONS) | (mode & PERMISSIONS);
	return 0;
}

int stat(const char *path, struct status *status) { return describe(named(path), status); }
int fstat(int descriptor, struct status *status) { return describe(opened(descriptor), status); }
int stat64(const char *path, struct status *status) { return stat(path, status); }
int fstat64(int descriptor, struct status *status) { return fstat(descriptor, status); }
/* No file is a link. */
int lstat(const char *path, struct status *status) { return stat(path, status); }
int lstat64(const char *path, struct status *status) { return stat(path, status); }
int chmod(const char *path, unsigned mode) { return permit(named(path), mode); }
int fchmod(int descriptor, unsigned mode) { return permit(opened(descriptor), mode); }

int access(const char *path, unsigned wanted)
{
	enum { EXECUTE = 1, ALL = 7, OWNER = 6, ANY_EXECUTE = 0111 };
	struct file *file = wanted > ALL ? (errno = EINVAL, NULL) : named(path);

	if (!file)
		return -1;
	if (wanted & EXECUTE && !(file->mode & (ANY_EXECUTE | DIRECTORY)))
		return errno = EACCES, -1;
	if (wanted << OWNER & ~file->mode)
		__qsym_assuming("the program may open any file, whatever its permissions");
	return 0;
}
