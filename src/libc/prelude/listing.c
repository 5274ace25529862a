/* Reading directories. One from outside has the entries that the program has met, and then any others. */
#include "file.h"

struct record {
	size_t node, offset;
	unsigned short length;
	unsigned char type;
	char name[256];
};

/* What a description has listed is kept in it as a count: of `.` and `..`, and then of the entries, oldest first. */
typedef struct {
	int descriptor;
	struct record record;
} DIR;

static struct entry *entry_at(const struct file *directory, size_t index)
{
	size_t count = 0;

	for (struct entry *entry = __qsym_entries; entry; entry = entry->next)
		count += entry->directory == directory;
	for (struct entry *entry = __qsym_entries; entry; entry = entry->next)
		if (entry->directory == directory && --count == index)
			return entry;
	return NULL;
}

static _Bool add_entry(struct file *directory)
{
	static unsigned added;
	struct place place = {directory};
	char usual[16];

	if (!directory->has_unknown_entries || !__qsym_happens(ENTRY, 1))
		return 0;
	snprintf(usual, sizeof usual, "file%u", ++added);
	place.name = __qsym_outside_string("name", "", usual);
	__qsym_assume((strlen(place.name) - 1 < 255) & (strcspn(place.name, "/") == strlen(place.name)));
	__qsym_assume((strcmp(place.name, ".") != 0) & (strcmp(place.name, "..") != 0));
	for (struct entry *entry = __qsym_entries; entry; entry = entry->next)
		if (entry->directory == directory)
			__qsym_assume(strcmp(entry->name, place.name) != 0);
	__qsym_look_up(&place);
	__qsym_confirm(place.file);
	return 1;
}

static _Bool next_record(struct description *description, struct record *record)
{
	struct file *directory = description->file, *file = description->position ? directory->parent : directory;
	const char *name = description->position ? ".." : ".";
	size_t length;

	/* Natively the order is the file system's own. */
	if (directory->origin || directory->parent == &__qsym_root)
		__qsym_answered();
	for (; description->position >= 2; description->position++) {
		struct entry *entry = entry_at(directory, description->position - 2);

		if (!entry && !add_entry(directory))
			return directory->has_unknown_entries = 0;
		entry = entry ? entry : __qsym_entries;
		if ((file = entry->file) && !file->is_doubtful) {
			name = entry->name;
			break;
		}
	}
	__qsym_decide_type(file, 1);
	length = strlen(name);
	*record = (struct record){file->node, ++description->position, sizeof *record, file->type >> 12};
	memcpy(record->name, name, LEAST(length, sizeof record->name - 1));
	return 1;
}

static struct description *listed(int descriptor)
{
	struct description *description = __qsym_description(descriptor);

	if (description)
		__qsym_take_for(description->file, DIRECTORY);
	return !description || description->file->type == DIRECTORY ? description : (errno = ENOTDIR, NULL);
}

/* It gives one record at a time. */
long getdents64(int descriptor, void *records, size_t size)
{
	struct description *description = listed(descriptor);

	__qsym_room(records, size);
	if (!description || __qsym_fails("readdir", EIO))
		return -1;
	if (size < sizeof(struct record))
		return errno = EINVAL, -1;
	return next_record(description, records) * sizeof(struct record);
}

DIR *fdopendir(int descriptor)
{
	DIR *directory;

	if (!listed(descriptor))
		return NULL;
	directory = __qsym_reserve(sizeof *directory);
	directory->descriptor = descriptor;
	__qsym_opened(descriptor, directory);
	return directory;
}

DIR *opendir(const char *path)
{
	int descriptor = __qsym_fails("opendir", EACCES, EMFILE, ENOTDIR) ? -1 : __qsym_open(AT_FDCWD, path, O_DIRECTORY | O_CLOEXEC, 0);

	return descriptor < 0 ? NULL : fdopendir(descriptor);
}

struct record *readdir(DIR *directory)
{
	return getdents64(directory->descriptor, &directory->record, sizeof directory->record) > 0 ? &directory->record : NULL;
}

struct record *readdir64(DIR *directory) { return readdir(directory); }
int dirfd(DIR *directory) { return directory->descriptor; }
long telldir(DIR *directory) { return listed(directory->descriptor)->position; }
void seekdir(DIR *directory, long position) { listed(directory->descriptor)->position = position; }
void rewinddir(DIR *directory) { seekdir(directory, 0); }

int closedir(DIR *directory)
{
	int result = __qsym_close(directory->descriptor);

	__qsym_release(directory);
	return result;
}

void qsort(void *, size_t, size_t, int (*)(const void *, const void *));

int scandir(const char *path, struct record ***list, int (*is_wanted)(const struct record *), int (*compare)(const void *, const void *))
{
	DIR *directory = opendir(path);
	struct record **found = __qsym_reserve(LARGEST_FILE), *copy;
	int count = 0;

	if (!directory)
		return -1;
	/* A test lists the files that it has made. */
	while (next_record(listed(directory->descriptor), &directory->record))
		if ((!is_wanted || is_wanted(&directory->record)) && (copy = malloc(sizeof *copy)))
			*(found[count++] = copy) = directory->record;
	closedir(directory);
	if (compare)
		qsort(found, count, sizeof *found, compare);
	if (!(*list = malloc(count * sizeof *found)))
		return -1;
	memcpy(*list, found, count * sizeof *found);
	__qsym_release(found);
	return count;
}

int alphasort(const struct record **first, const struct record **second) { return strcmp((*first)->name, (*second)->name); }
