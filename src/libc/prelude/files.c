/* Opening files. */
#include "file.h"

enum { FOR_OWNER = 0600 };

int __qsym_resize(struct file *, long size);

static int install(struct file *file, int flags)
{
	enum { KEPT = O_ACCMODE | O_APPEND | O_NONBLOCK | O_DIRECTORY | O_NOFOLLOW | O_PATH };
	struct description *description;
	int descriptor;

	if (file->type == PIPE && !file->origin)
		__qsym_unmodelled("opening a named pipe that the program has made");
	description = __qsym_describe(file, (flags & KEPT) | O_LARGEFILE);
	descriptor = __qsym_install(description, 0, flags & O_CLOEXEC);
	/* A test must not wait for whoever runs it. */
	if (file->device == TERMINAL)
		__qsym_answered(), __qsym_fed(descriptor, file, NULL);
	return descriptor;
}

/* The descriptor that a path such as `/dev/stdin` stands for, or -1. */
static int standard_named(const char *path)
{
	static const char names[][12] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};

	for (int descriptor = 0; descriptor < COUNT(names) && __qsym_is_certain(*path == '/'); descriptor++)
		if (__qsym_is_certain(strcmp(path, names[descriptor]) == 0))
			return descriptor;
	return -1;
}

int __qsym_open(int directory, const char *path, int flags, unsigned mode)
{
	static const unsigned needed[] = {0400, 0200, 0600, 0600};
	_Bool creates = flags & O_CREAT, is_exclusive = creates && flags & O_EXCL;
	int how = OPENS | (flags & O_NOFOLLOW || is_exclusive ? 0 : FOLLOWS), standard = standard_named(path);
	struct place place;

	if (standard >= 0)
		return __qsym_descriptions[standard] ? __qsym_install(__qsym_descriptions[standard], 0, flags & O_CLOEXEC) : (errno = ENOENT, -1);
	/* What a file held makes no difference once it is emptied. */
	if (!(creates ? __qsym_find(directory, path, how | CREATES | (flags & O_TRUNC && !is_exclusive ? 0 : ASKS), &place)
	              : __qsym_find_file(directory, path, how, &place)))
		return -1;
	if (creates && !place.is_special && place.ends_in_slash)
		return errno = EISDIR, -1;
	if (!place.file) {
		__qsym_link(&place, __qsym_new_file(REGULAR, mode & PERMISSIONS & ~__qsym_hidden_permissions));
		return install(place.file, flags);
	}
	if (is_exclusive)
		return place.file->origin ? __qsym_failed() : (void)0, errno = EEXIST, -1;
	if (flags & (O_DIRECTORY | O_ACCMODE | O_CREAT | O_TRUNC))
		__qsym_take_for(place.file, flags & O_DIRECTORY ? DIRECTORY : REGULAR);
	if ((flags & O_TMPFILE) == O_TMPFILE && place.file->type == DIRECTORY)
		return install(__qsym_new_file(REGULAR, mode & PERMISSIONS), flags & ~O_TMPFILE);
	if (place.file->type == DIRECTORY ? flags & (O_ACCMODE | O_CREAT | O_TRUNC) : flags & O_DIRECTORY)
		return errno = place.file->type == DIRECTORY ? EISDIR : ENOTDIR, -1;
	if (place.file->type == SYMBOLIC_LINK && !(flags & O_PATH))
		return errno = ELOOP, -1;
	if (!place.file->origin && needed[flags & O_ACCMODE] & ~place.file->permissions)
		__qsym_assuming("the program may open the files that it has made, whatever their permissions");
	if (flags & O_TRUNC && place.file->type == REGULAR)
		__qsym_resize(place.file, 0);
	return install(place.file, flags);
}

/* The mode is passed only with `O_CREAT`. */
int openat(int directory, const char *path, int flags, unsigned mode)
{
	flags = SWAP_FLAGS(flags);
	if (!__qsym_is_set(mode) && (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE)) {
		__qsym_misuse("`open` may create a file, and is given no mode");
		mode = FOR_OWNER;
	}
	return __qsym_fails("open", EACCES, EMFILE, flags & O_CREAT ? ENOSPC : ELOOP) ? -1 : __qsym_open(directory, path, flags, mode);
}

int open(const char *path, int flags, unsigned mode) { return openat(AT_FDCWD, path, flags, mode); }
int creat(const char *path, unsigned mode) { return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode); }
int openat64(int directory, const char *path, int flags, unsigned mode) { return openat(directory, path, flags, mode); }
int open64(const char *path, int flags, unsigned mode) { return open(path, flags, mode); }
int creat64(const char *path, unsigned mode) { return creat(path, mode); }

int truncate(const char *path, long size)
{
	struct place place;

	if (size < 0)
		return errno = EINVAL, -1;
	if (__qsym_fails("truncate", EACCES, EIO) || !__qsym_find_file(AT_FDCWD, path, FOLLOWS, &place))
		return -1;
	__qsym_take_for(place.file, REGULAR);
	return place.file->type == REGULAR ? __qsym_resize(place.file, size) : (errno = place.file->type == DIRECTORY ? EISDIR : EINVAL, -1);
}

int truncate64(const char *path, long size) { return truncate(path, size); }

/* Fills in the six letters, and makes a file or a directory of that name. */
static struct file *make_unique(char *path, size_t suffix, unsigned type, unsigned permissions)
{
	static unsigned made;
	size_t length = strlen(path);
	struct place place;
	char letters[7];

	if (length < 6 + suffix || strncmp(path + length - suffix - 6, "XXXXXX", 6) != 0)
		return errno = EINVAL, NULL;
	if (__qsym_fails("open", EACCES, ENOSPC))
		return NULL;
	do {
		snprintf(letters, sizeof letters, "%06x", made++);
		memcpy(path + length - suffix - 6, letters, 6);
		if (!__qsym_find(AT_FDCWD, path, 0, &place))
			return NULL;
	} while (place.file);
	__qsym_link(&place, __qsym_new_file(type, permissions));
	return place.file;
}

static int open_unique(char *path, int suffix, int flags)
{
	struct file *file = make_unique(path, suffix, REGULAR, FOR_OWNER);

	return file ? install(file, flags | O_RDWR) : -1;
}

int mkstemp(char *path) { return open_unique(path, 0, 0); }
int mkstemp64(char *path) { return mkstemp(path); }
int mkstemps(char *path, int suffix) { return open_unique(path, suffix, 0); }
int mkostemp(char *path, int flags) { return open_unique(path, 0, SWAP_FLAGS(flags) & ~O_ACCMODE); }
char *mkdtemp(char *path) { return make_unique(path, 0, DIRECTORY, 0700) ? path : NULL; }
