/* A file system in memory. It starts with an empty current directory, `/tmp` and `/dev/null`. */
#include "stream.h"

enum { OPEN_DIRECTORY = DIRECTORY | 0755 };

struct entry {
	struct entry *next;
	struct file *directory, *file;
	const char *name;
};

static struct file root = {.mode = OPEN_DIRECTORY, 1, 2, &root}, current = {.mode = OPEN_DIRECTORY, 2, 2, &root};
static struct file temporary = {.mode = DIRECTORY | 01777, 3, 2, &root}, devices = {.mode = OPEN_DIRECTORY, 4, 2, &root};
static struct file null = {"", 0, DEVICE | 0666, 5, 1};
static struct entry null_entry = {NULL, &devices, &null, "null"}, devices_entry = {&null_entry, &root, &devices, "dev"};
static struct entry temporary_entry = {&devices_entry, &root, &temporary, "tmp"}, *entries = &temporary_entry;
static unsigned last_node = 5, hidden_permissions = 022;

/* Untouched bytes cost nothing, so a file has all its room from the start. */
struct file *__qsym_new_file(unsigned mode)
{
	struct file *file = __qsym_reserve(sizeof *file);

	*file = (struct file){__qsym_reserve(LARGEST_FILE), 0, mode & ~hidden_permissions, ++last_node};
	return file;
}

unsigned umask(unsigned hidden)
{
	unsigned old = hidden_permissions;

	__qsym_assuming("the mask of permissions starts as 022");
	hidden_permissions = hidden & 0777;
	return old;
}

static _Bool is_named(const struct place *place, const char *name)
{
	return (place->length == strlen(name)) & (strncmp(place->name, name, strlen(name)) == 0);
}

static void look_up(struct place *place)
{
	place->link = NULL;
	if (!place->length | is_named(place, ".")) {
		place->file = place->directory;
	} else if (is_named(place, "..")) {
		place->file = place->directory->parent;
	} else {
		place->link = &entries;
		while (*place->link && !((*place->link)->directory == place->directory && is_named(place, (*place->link)->name)))
			place->link = &(*place->link)->next;
		place->file = *place->link ? (*place->link)->file : NULL;
	}
}

_Bool __qsym_find(const char *path, struct place *place)
{
	__qsym_assuming("no file exists until the program makes it");
	if (!strlen(path))
		return errno = ENOENT, 0;
	place->file = *path == '/' ? &root : &current;
	do {
		if (!place->file || !IS_DIRECTORY(place->file))
			return errno = place->file ? ENOTDIR : ENOENT, 0;
		place->directory = place->file;
		place->name = path + strspn(path, "/");
		place->length = strcspn(place->name, "/");
		look_up(place);
		path = place->name + place->length;
	} while (path[strspn(path, "/")]);
	return 1;
}

void __qsym_link(const struct place *place, struct file *file)
{
	struct entry *entry = __qsym_reserve(sizeof *entry);

	*entry = (struct entry){entries, place->directory, file, memcpy(__qsym_reserve(place->length + 1), place->name, place->length)};
	entries = entry;
	file->parent = place->directory;
	file->links++;
}

static int take_out(const struct place *place)
{
	*place->link = (*place->link)->next;
	place->file->links--;
	return 0;
}

_Bool __qsym_find_file(const char *path, struct place *place)
{
	if (!__qsym_find(path, place))
		return 0;
	if (!place->file || (ENDS_IN_SLASH(*place) && !IS_DIRECTORY(place->file)))
		return errno = place->file ? ENOTDIR : ENOENT, 0;
	return 1;
}

static _Bool is_empty(const struct file *directory)
{
	for (struct entry *entry = entries; entry; entry = entry->next)
		if (entry->directory == directory)
			return errno = ENOTEMPTY, 0;
	return 1;
}

int mkdir(const char *path, unsigned mode)
{
	struct place place;

	if (!__qsym_find(path, &place))
		return -1;
	if (place.file)
		return errno = EEXIST, -1;
	__qsym_link(&place, place.file = __qsym_new_file(DIRECTORY | (mode & 01777)));
	place.file->links++;
	return 0;
}

int rmdir(const char *path)
{
	struct place place;

	if (!__qsym_find_file(path, &place))
		return -1;
	if (!place.link)
		return errno = !place.length ? EBUSY : place.length == 1 ? EINVAL : ENOTEMPTY, -1;
	if (!IS_DIRECTORY(place.file))
		return errno = ENOTDIR, -1;
	return is_empty(place.file) ? take_out(&place) : -1;
}

int unlink(const char *path)
{
	struct place place;

	if (!__qsym_find_file(path, &place))
		return -1;
	return IS_DIRECTORY(place.file) ? (errno = EISDIR, -1) : take_out(&place);
}

int remove(const char *path) { return unlink(path) == 0 ? 0 : errno == EISDIR ? rmdir(path) : -1; }

static _Bool is_within(const struct file *inner, const struct file *outer)
{
	while (inner != outer && inner != &root)
		inner = inner->parent;
	return inner == outer;
}

int rename(const char *old_path, const char *new_path)
{
	struct place old, new;

	if (!__qsym_find(old_path, &old) || !__qsym_find(new_path, &new))
		return -1;
	if (!old.link || !new.link || !old.file)
		return errno = old.link && new.link ? ENOENT : EBUSY, -1;
	if (is_within(new.directory, old.file))
		return errno = EINVAL, -1;
	if (new.file && is_within(old.directory, new.file))
		return errno = ENOTEMPTY, -1;
	if ((ENDS_IN_SLASH(old) || ENDS_IN_SLASH(new)) && !IS_DIRECTORY(old.file))
		return errno = ENOTDIR, -1;
	if (new.file == old.file)
		return 0;
	if (new.file && IS_DIRECTORY(old.file) != IS_DIRECTORY(new.file))
		return errno = IS_DIRECTORY(new.file) ? EISDIR : ENOTDIR, -1;
	if (new.file && !is_empty(new.file))
		return -1;
	if (new.file)
		take_out(&new);
	/* That may have moved the link to the old entry. */
	look_up(&old);
	take_out(&old);
	__qsym_link(&new, old.file);
	return 0;
}
