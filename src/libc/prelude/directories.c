/* Making, moving and removing names, and the current directory. */
#include "file.h"

enum { PATH_MAX = 4096 };

char *strdup(const char *);

static _Bool change_fails(const char *call) { return __qsym_fails(call, EACCES, EROFS, ENOSPC); }

unsigned umask(unsigned hidden)
{
	unsigned old = __qsym_hidden_permissions;

	__qsym_assuming("the mask of permissions starts as 022");
	__qsym_hidden_permissions = hidden & 0777;
	return old;
}

static int make(int directory, const char *path, struct file *file)
{
	struct place place;

	if (!__qsym_find_free(directory, path, &place))
		return -1;
	if (place.ends_in_slash && file->type != DIRECTORY)
		return errno = ENOENT, -1;
	__qsym_link(&place, file);
	return 0;
}

int mkdirat(int directory, const char *path, unsigned mode)
{
	struct file *file;

	if (change_fails("mkdir"))
		return -1;
	file = __qsym_new_file(DIRECTORY, mode & 01777 & ~__qsym_hidden_permissions);
	file->links = 1;
	return make(directory, path, file);
}

int mknodat(int directory, const char *path, unsigned mode, size_t device)
{
	unsigned type = mode & ~PERMISSIONS ? mode & ~PERMISSIONS : REGULAR;

	if (type != REGULAR && type != PIPE)
		__qsym_answered();
	return change_fails("mknod") ? -1 : make(directory, path, __qsym_new_file(type, mode & PERMISSIONS & ~__qsym_hidden_permissions));
}

int symlinkat(const char *target, int directory, const char *path)
{
	size_t length = strlen(target);
	struct file *file;

	if (!length)
		return errno = ENOENT, -1;
	if (change_fails("symlink"))
		return -1;
	file = __qsym_new_file(SYMBOLIC_LINK, 0777);
	memcpy(file->bytes, target, file->size = length);
	return make(directory, path, file);
}

int linkat(int old_directory, const char *old_path, int directory, const char *path, int flags)
{
	struct place old, new;

	if (change_fails("link") || !__qsym_find_file(old_directory, old_path, flags & AT_SYMLINK_FOLLOW ? FOLLOWS : 0, &old))
		return -1;
	if (!__qsym_find_free(directory, path, &new))
		return -1;
	__qsym_take_for(old.file, REGULAR);
	if (new.ends_in_slash || old.file->type == DIRECTORY)
		return errno = new.ends_in_slash ? ENOENT : EPERM, -1;
	__qsym_link(&new, old.file);
	return 0;
}

long readlinkat(int directory, const char *path, char *bytes, size_t size)
{
	struct place place;

	__qsym_room(bytes, size);
	if (!size)
		return errno = EINVAL, -1;
	if (__qsym_fails("readlink", EACCES, EIO) || !__qsym_find_file(directory, path, 0, &place))
		return -1;
	__qsym_decide_type(place.file, 1);
	if (place.file->type != SYMBOLIC_LINK)
		return errno = EINVAL, -1;
	memcpy(bytes, place.file->bytes, size = LEAST(size, place.file->size));
	return size;
}

static int take_out(const struct place *place)
{
	place->entry->file = NULL;
	place->file->links = place->file->type == DIRECTORY ? 0 : place->file->links - 1;
	return 0;
}

/* A directory from outside is empty unless the call fails. */
static _Bool is_empty(const struct file *directory)
{
	for (struct entry *entry = __qsym_entries; entry; entry = entry->next)
		if (entry->directory == directory && entry->file && !entry->file->is_doubtful)
			return errno = ENOTEMPTY, 0;
	return 1;
}

static int take_out_directory(const struct place *place)
{
	if (place->is_special)
		return errno = !*place->name ? EBUSY : !place->name[1] ? EINVAL : ENOTEMPTY, -1;
	__qsym_take_for(place->file, DIRECTORY);
	if (place->file->type != DIRECTORY)
		return errno = ENOTDIR, -1;
	return is_empty(place->file) ? take_out(place) : -1;
}

/* A slash after a link's name does not make these calls follow it. */
static _Bool find_to_remove(int directory, const char *path, struct place *place)
{
	if (!__qsym_find(directory, path, ASKS, place))
		return 0;
	if (place->file && place->ends_in_slash && place->file->type == SYMBOLIC_LINK)
		return errno = ENOTDIR, 0;
	return __qsym_find_file(directory, path, 0, place);
}

int unlinkat(int directory, const char *path, int flags)
{
	struct place place;

	if (__qsym_fails("unlink", EACCES, EROFS, flags & AT_REMOVEDIR ? ENOTEMPTY : EISDIR) || !find_to_remove(directory, path, &place))
		return -1;
	if (flags & AT_REMOVEDIR)
		return take_out_directory(&place);
	__qsym_take_for(place.file, REGULAR);
	return place.file->type == DIRECTORY ? (errno = EISDIR, -1) : take_out(&place);
}

int remove(const char *path)
{
	struct place place;

	if (__qsym_fails("unlink", EACCES, EROFS, ENOTEMPTY) || !find_to_remove(AT_FDCWD, path, &place))
		return -1;
	return place.file->type == DIRECTORY ? take_out_directory(&place) : take_out(&place);
}

static _Bool is_within(const struct file *inner, const struct file *outer)
{
	while (inner != outer && inner != &__qsym_root)
		inner = inner->parent;
	return inner == outer;
}

int renameat(int old_directory, const char *old_path, int directory, const char *new_path)
{
	struct place old, new;
	_Bool is_directory;

	if (__qsym_fails("rename", EACCES, EXDEV, ENOSPC))
		return -1;
	if (!__qsym_find(old_directory, old_path, ASKS, &old) || !__qsym_find(directory, new_path, 0, &new))
		return -1;
	if (old.is_special || new.is_special)
		return errno = EBUSY, -1;
	if (!old.file)
		return __qsym_find_file(old_directory, old_path, 0, &old) - 1;
	__qsym_decide_type(old.file, 0);
	is_directory = old.file->type == DIRECTORY;
	if ((old.ends_in_slash || new.ends_in_slash) && !is_directory)
		return errno = ENOTDIR, -1;
	if (is_within(new.directory, old.file))
		return errno = EINVAL, -1;
	if (new.file && is_within(old.directory, new.file))
		return errno = ENOTEMPTY, -1;
	if (new.file == old.file)
		return 0;
	if (new.file)
		__qsym_take_for(new.file, is_directory ? DIRECTORY : REGULAR);
	if (new.file && is_directory != (new.file->type == DIRECTORY))
		return errno = is_directory ? ENOTDIR : EISDIR, -1;
	if (new.file && !is_empty(new.file))
		return -1;
	if (new.file)
		take_out(&new);
	old.entry->file = NULL;
	old.file->links--;
	__qsym_link(&new, old.file);
	return 0;
}

int mkdir(const char *path, unsigned mode) { return mkdirat(AT_FDCWD, path, mode); }
int mknod(const char *path, unsigned mode, size_t device) { return mknodat(AT_FDCWD, path, mode, device); }
int mkfifo(const char *path, unsigned mode) { return mknod(path, PIPE | (mode & PERMISSIONS), 0); }
int symlink(const char *target, const char *path) { return symlinkat(target, AT_FDCWD, path); }
int link(const char *old_path, const char *path) { return linkat(AT_FDCWD, old_path, AT_FDCWD, path, 0); }
long readlink(const char *path, char *bytes, size_t size) { return readlinkat(AT_FDCWD, path, bytes, size); }
int unlink(const char *path) { return unlinkat(AT_FDCWD, path, 0); }
int rmdir(const char *path) { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
int rename(const char *old_path, const char *new_path) { return renameat(AT_FDCWD, old_path, AT_FDCWD, new_path); }

static int enter(struct file *file)
{
	__qsym_take_for(file, DIRECTORY);
	if (file->type != DIRECTORY)
		return errno = ENOTDIR, -1;
	__qsym_current_directory = file;
	return 0;
}

int chdir(const char *path)
{
	struct place place;

	return __qsym_fails("chdir", EACCES, ENOTDIR) || !__qsym_find_file(AT_FDCWD, path, FOLLOWS, &place) ? -1 : enter(place.file);
}

int fchdir(int descriptor)
{
	struct description *description = __qsym_description(descriptor);

	return description ? enter(description->file) : -1;
}

/* The program's root stays where it is. */
int chroot(const char *path)
{
	struct place place;

	__qsym_answered();
	return __qsym_fails("chroot", EPERM) || !__qsym_find_file(AT_FDCWD, path, FOLLOWS, &place) ? -1 : 0;
}

static size_t add_name(char *path, size_t length, const char *name)
{
	size_t more = strlen(name);

	path[length] = '/';
	memcpy(path + length + 1, name, more + 1);
	return length + 1 + more;
}

/* The first directory gets its name when that is first wanted. */
static size_t write_path(char *path, struct file *directory)
{
	if (directory == &__qsym_root)
		return 0;
	if (directory == &__qsym_first_directory && !directory->entry)
		__qsym_link(&(struct place){&__qsym_root, .name = __qsym_ask_name("current directory", "current", PATH_MAX / 2)}, directory);
	for (struct entry *entry = __qsym_entries; entry; entry = entry->next)
		if (entry->file == directory)
			return add_name(path, write_path(path, directory->parent), entry->name);
	return 0;
}

/* A null target asks for a new block. */
static char *give_path(char *target, size_t size, struct file *directory, const char *name)
{
	char *path = __qsym_reserve(LARGEST_FILE);
	size_t length = (__qsym_answered(), write_path(path, directory));

	if (name || !length)
		length = add_name(path, length, name ? name : "");
	if (size && length >= size)
		return errno = ERANGE, NULL;
	if (target || (target = malloc(size && !name ? size : length + 1)))
		memcpy(target, path, length + 1);
	return target;
}

char *getcwd(char *bytes, size_t size)
{
	if (bytes && !size)
		return errno = EINVAL, NULL;
	__qsym_room(bytes, size);
	if (!__qsym_current_directory->links)
		return errno = ENOENT, NULL;
	return __qsym_fails("getcwd", ENOENT, ERANGE) ? NULL : give_path(bytes, size, __qsym_current_directory, NULL);
}

char *realpath(const char *path, char *target)
{
	struct place place;

	if (__qsym_fails("realpath", EACCES, ELOOP) || !__qsym_find_file(AT_FDCWD, path, FOLLOWS, &place))
		return NULL;
	return place.is_special ? give_path(target, 0, place.file, NULL) : give_path(target, 0, place.directory, place.name);
}
