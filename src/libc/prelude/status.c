/* What a file is, apart from its bytes. */
#include "file.h"

struct status {
	long device, node, links;
	unsigned mode, owner, group;
	long special_device, size, block_size, blocks, times[6], reserved[3];
};

/* As arm64 and rv64 have it. */
struct generic_status {
	long device, node;
	unsigned mode, links, owner, group;
	long special_device, padding, size;
	int block_size;
	long blocks, times[6], reserved;
};

static struct file *opened(int descriptor)
{
	struct description *description = __qsym_description(descriptor);

	return description ? description->file : NULL;
}

static struct file *named(int directory, const char *path, int flags)
{
	struct place place;

	if (flags & AT_EMPTY_PATH && !*path)
		return directory == AT_FDCWD ? __qsym_current_directory : opened(directory);
	return __qsym_find_file(directory, path, flags & AT_SYMLINK_NOFOLLOW ? 0 : FOLLOWS, &place) ? place.file : NULL;
}

static void ask_status(struct file *file)
{
	if (!file->lacks_status)
		return;
	file->lacks_status = 0;
	file->permissions = ASK("permissions", 0644) & PERMISSIONS;
	file->owner = ASK("owner", 0);
	file->group = ASK("group", 0);
	file->times[0] = ASK("time of access", 0);
	file->times[2] = ASK("time of change", 0);
	file->links += ASK("other names", 0) & 0xffff;
}

static size_t size_of(struct file *file)
{
	if (file->type != REGULAR)
		return file->type == DIRECTORY ? BLOCK : file->type == SYMBOLIC_LINK ? file->size : 0;
	__qsym_load(file);
	if (file->has_numbers)
		__qsym_own(file);
	return file->is_partial ? __qsym_outside_size(file->bytes) : file->size;
}

static void fill(struct file *file, struct status *status)
{
	enum { SECTOR = 512 };

	*status = (struct status){1, file->node, file->links, file->type | file->permissions, file->owner, file->group, 0, size_of(file), BLOCK};
	status->blocks = (status->size + BLOCK - 1) / BLOCK * (BLOCK / SECTOR);
	memcpy(status->times, file->times, sizeof file->times);
	memcpy(status->times + 4, file->times + 2, 2 * sizeof *file->times);
}

static void fill_generic(struct file *file, struct generic_status *status)
{
	struct status own;

	fill(file, &own);
	*status = (struct generic_status){own.device, own.node, own.mode, own.links, own.owner, own.group, 0, 0, own.size, BLOCK, own.blocks};
	memcpy(status->times, own.times, sizeof own.times);
}

static int describe(struct file *file, void *status, _Bool may_be_link)
{
	if (!file)
		return -1;
	if (file->origin || file->type == DEVICE)
		__qsym_answered();
	else
		__qsym_assuming("the times and the owner of a file that the program makes are zero");
	__qsym_decide_type(file, may_be_link);
	ask_status(file);
	if (__qsym_architecture() == AMD64)
		fill(file, status);
	else
		fill_generic(file, status);
	return 0;
}

int fstatat(int directory, const char *path, void *status, int flags)
{
	return __qsym_fails("stat", EACCES, EIO) ? -1 : describe(named(directory, path, flags), status, flags & AT_SYMLINK_NOFOLLOW);
}

int fstat(int descriptor, void *status) { return __qsym_fails("stat", EIO) ? -1 : describe(opened(descriptor), status, 0); }
int stat(const char *path, void *status) { return fstatat(AT_FDCWD, path, status, 0); }
int lstat(const char *path, void *status) { return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW); }
int fstatat64(int directory, const char *path, void *status, int flags) { return fstatat(directory, path, status, flags); }
int fstat64(int descriptor, void *status) { return fstat(descriptor, status); }
int stat64(const char *path, void *status) { return stat(path, status); }
int lstat64(const char *path, void *status) { return lstat(path, status); }

/* Null, with `errno` set, if the file's status cannot be changed. */
static struct file *to_change(const char *call, struct file *file)
{
	if (!file || __qsym_fails(call, EPERM, EROFS))
		return NULL;
	/* A device or a directory of the host must stay as it is. */
	if (file->type == DEVICE || !file->entry)
		__qsym_answered();
	ask_status(file);
	return file;
}

static int permit(struct file *file, unsigned mode) { return (file = to_change("chmod", file)) ? file->permissions = mode & PERMISSIONS, 0 : -1; }

int fchmodat(int directory, const char *path, unsigned mode, int flags) { return permit(named(directory, path, flags), mode); }
int chmod(const char *path, unsigned mode) { return fchmodat(AT_FDCWD, path, mode, 0); }
int fchmod(int descriptor, unsigned mode) { return permit(opened(descriptor), mode); }

static int give(struct file *file, unsigned owner, unsigned group)
{
	if (!(file = to_change("chown", file)))
		return -1;
	__qsym_answered();
	file->owner ^= (file->owner ^ owner) & -(owner != -1u);
	file->group ^= (file->group ^ group) & -(group != -1u);
	return 0;
}

int fchownat(int directory, const char *path, unsigned owner, unsigned group, int flags) { return give(named(directory, path, flags), owner, group); }
int chown(const char *path, unsigned owner, unsigned group) { return fchownat(AT_FDCWD, path, owner, group, 0); }
int lchown(const char *path, unsigned owner, unsigned group) { return fchownat(AT_FDCWD, path, owner, group, AT_SYMLINK_NOFOLLOW); }
int fchown(int descriptor, unsigned owner, unsigned group) { return give(opened(descriptor), owner, group); }

long time(long *);

/* `times` are the seconds and nanoseconds of the last access, and then of the last change. */
static int stamp(struct file *file, const long *times)
{
	enum { SECOND = 1000000000, OMIT = (1 << 30) - 2, NOW };

	if (!(file = to_change("utime", file)))
		return -1;
	for (int at = 0; at < 4; at += 2) {
		long nanoseconds = times ? times[at + 1] : NOW;

		if (nanoseconds == OMIT)
			continue;
		if (nanoseconds != NOW && (size_t)nanoseconds >= SECOND)
			return errno = EINVAL, -1;
		file->times[at] = nanoseconds == NOW ? time(NULL) : times[at];
		file->times[at + 1] = nanoseconds == NOW ? 0 : nanoseconds;
	}
	return 0;
}

int utimensat(int directory, const char *path, const long *times, int flags) { return stamp(path ? named(directory, path, flags) : opened(directory), times); }
int futimens(int descriptor, const long *times) { return stamp(opened(descriptor), times); }
int utime(const char *path, const long *times) { return utimensat(AT_FDCWD, path, times ? (long[]){times[0], 0, times[1], 0} : NULL, 0); }

int utimes(const char *path, const long *times)
{
	return utimensat(AT_FDCWD, path, times ? (long[]){times[0], times[1] * 1000, times[2], times[3] * 1000} : NULL, 0);
}

int faccessat(int directory, const char *path, unsigned wanted, int flags)
{
	enum { EXECUTE = 1, ALL = 7, OWNER = 6, ANY_EXECUTE = 0111 };
	struct file *file = wanted > ALL ? (errno = EINVAL, NULL) : named(directory, path, flags);

	if (!file)
		return -1;
	if (file->type == DEVICE)
		__qsym_answered();
	if (file->origin && wanted)
		return ASK("is refused", 0) ? (__qsym_failed(), errno = EACCES, -1) : 0;
	if (wanted & EXECUTE && !(file->permissions & ANY_EXECUTE) && file->type != DIRECTORY)
		return errno = EACCES, -1;
	if (wanted << OWNER & ~file->permissions)
		__qsym_assuming("the program may open the files that it has made, whatever their permissions");
	return 0;
}

int access(const char *path, unsigned wanted) { return faccessat(AT_FDCWD, path, wanted, 0); }

unsigned gnu_dev_major(size_t device) { return (device >> 8 & 0xfff) | (device >> 32 & ~0xfffu); }
unsigned gnu_dev_minor(size_t device) { return (device & 0xff) | (device >> 12 & ~0xffu); }

size_t gnu_dev_makedev(unsigned major, unsigned minor)
{
	return (major & 0xffful) << 8 | (major & 0xfffff000ul) << 32 | (minor & 0xff) | (minor & 0xffffff00ul) << 12;
}
