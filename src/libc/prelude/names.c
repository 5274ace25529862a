/*
 * From a path to a file. At the start there are the root, the current directory, `/tmp` and some devices.
 * A name that the program has not met gets a doubtful file, whose existence is asked for when it matters.
 */
#include "file.h"

/* A copy of what comes before the first slash. `rest` is what follows that, or null. A byte of an input is no slash unless it must be. */
char *__qsym_first_name(const char *path, const char **rest);
/* The path of one of `--file`, or null after the last. */
char *__qsym_given_file(unsigned index, _Bool *is_directory);

#define OUTSIDE_DIRECTORY(mode, number) {DIRECTORY, mode, number, 2, .has_unknown_entries = 1, .parent = &__qsym_root}
struct file __qsym_root = OUTSIDE_DIRECTORY(0755, 1), __qsym_first_directory = OUTSIDE_DIRECTORY(0755, 2);
static struct file temporary = OUTSIDE_DIRECTORY(01777, 3), devices = {DIRECTORY, 0755, 4, 2, .parent = &__qsym_root};
static struct entry devices_entry = {NULL, &__qsym_root, &devices, "dev"};
static struct entry temporary_entry = {&devices_entry, &__qsym_root, &temporary, "tmp"};

struct file *__qsym_current_directory = &__qsym_first_directory;
struct entry *__qsym_entries = &temporary_entry;
unsigned __qsym_hidden_permissions = 022;

void __qsym_link(struct place *place, struct file *file)
{
	if (!place->entry) {
		place->entry = __qsym_reserve(sizeof *place->entry);
		*place->entry = (struct entry){__qsym_entries, place->directory, NULL, place->name};
		__qsym_entries = place->entry;
	}
	place->file = place->entry->file = file;
	file->entry = place->entry;
	file->parent = place->directory;
	file->links++;
}

static struct file *device_named(const char *name)
{
	_Bool is_random = strcmp(name, "urandom") == 0 || strcmp(name, "random") == 0, is_full = strcmp(name, "full") == 0;
	_Bool is_endless = is_full || strcmp(name, "zero") == 0;
	struct file *file;

	if (strcmp(name, "tty") == 0 && IS_OPEN_WORLD()) {
		file = __qsym_outside_file(DEVICE, "terminal");
		file->device = TERMINAL;
		return file;
	}
	if (!is_random && !is_endless && strcmp(name, "null") != 0)
		return NULL;
	file = __qsym_new_file(DEVICE, 0666);
	file->device = is_random ? RANDOM : is_full ? FULL : PLAIN;
	file->size = is_endless * LARGEST_FILE;
	return file;
}

void __qsym_look_up(struct place *place)
{
	_Bool is_parent = __qsym_is_certain(strcmp(place->name, "..") == 0);
	struct file *file;

	place->entry = NULL;
	if ((place->is_special = is_parent || !*place->name || __qsym_is_certain(strcmp(place->name, ".") == 0))) {
		place->file = is_parent ? place->directory->parent : place->directory;
		return;
	}
	place->entry = __qsym_entries;
	while (place->entry && !(place->entry->directory == place->directory && strcmp(place->entry->name, place->name) == 0))
		place->entry = place->entry->next;
	place->file = place->entry ? place->entry->file : NULL;
	if (place->entry)
		return;
	if (place->directory == &devices && (file = device_named(place->name))) {
		__qsym_link(place, file);
	} else if (place->directory->has_unknown_entries && IS_OPEN_WORLD()) {
		__qsym_link(place, file = __qsym_outside_file(UNDECIDED, "file"));
		file->is_doubtful = file->lacks_status = file->has_unknown_entries = 1;
		file->subject = "";
		__qsym_found_file(file, place->directory, place->name, UNDECIDED, NULL);
	}
}

void __qsym_confirm(struct file *file)
{
	if (!file->is_doubtful)
		return;
	file->is_doubtful = 0;
	__qsym_confirm(file->parent);
	__qsym_take_for(file->parent, DIRECTORY);
	/* Until its type is decided, a test makes it a plain file. */
	__qsym_found_file(file, file->parent, file->entry->name, REGULAR, NULL);
}

static _Bool exists(struct file *file)
{
	if (!file->is_doubtful)
		return 1;
	if (__qsym_outside_number("exists", file->subject, 0))
		return __qsym_confirm(file), 1;
	__qsym_found_file(file, file->parent, file->entry->name, UNDECIDED, "");
	file->entry->file = NULL;
	return 0;
}

/* The failure is the world's if the name could have been there. */
static _Bool is_missing(const struct place *place)
{
	if (place->directory->has_unknown_entries)
		__qsym_failed();
	return errno = ENOENT, 0;
}

struct walk {
	int how, links;
	_Bool leaves;
};

static _Bool walk(struct walk *, struct file *from, const char *path, struct place *);

static _Bool follow(struct walk *state, struct place *place)
{
	enum { MOST_LINKS = 40 };

	if (++state->links > MOST_LINKS)
		return errno = ELOOP, 0;
	state->leaves |= __qsym_is_certain(*place->file->bytes == '/');
	return walk(state, place->directory, place->file->bytes, place);
}

/* Leaves the last file doubtful, and follows it if it is a link and `state` says so. */
static _Bool walk(struct walk *state, struct file *from, const char *path, struct place *place)
{
	int how = state->how;
	const char *rest;
	_Bool is_last;

	if (!*path)
		return errno = ENOENT, 0;
	place->name = __qsym_first_name(path, &rest);
	place->file = *place->name ? from : &__qsym_root;
	for (;; place->name = __qsym_first_name(rest, &rest)) {
		while (rest && __qsym_is_certain(*rest == '/'))
			rest++;
		is_last = !rest || !*rest;
		place->directory = place->file;
		place->ends_in_slash = rest && is_last;
		if (__qsym_is_certain(strcmp(place->name, "..") == 0)) {
			if (!exists(place->directory))
				return is_missing(place);
			__qsym_take_for(place->directory, DIRECTORY);
			state->leaves |= place->directory == &__qsym_root;
		}
		__qsym_look_up(place);
		if (place->file && place->file->type == SYMBOLIC_LINK && (!is_last || (how & FOLLOWS && !(how & CREATES && place->ends_in_slash)))) {
			_Bool ends_in_slash = place->ends_in_slash;

			state->how |= FOLLOWS;
			if (!follow(state, place))
				return 0;
			state->how = how;
			place->ends_in_slash |= ends_in_slash;
		}
		if (is_last)
			return 1;
		if (!place->file)
			return is_missing(place);
		if (place->file->type != UNDECIDED && place->file->type != DIRECTORY)
			return errno = ENOTDIR, 0;
	}
}

/* Makes each directory on the way, as `mkdir -p` does. */
static void add_given(const char *path, _Bool is_directory)
{
	struct place place = {.file = *path == '/' ? &__qsym_root : &__qsym_first_directory};
	const char *rest = path;

	while (rest) {
		_Bool is_file;

		place.directory = place.file;
		place.name = __qsym_first_name(rest, &rest);
		is_file = !rest && !is_directory;
		__qsym_look_up(&place);
		if (!place.file || place.file->is_doubtful) {
			__qsym_link(&place, is_file ? __qsym_outside_file(REGULAR, "given") : __qsym_new_file(DIRECTORY, 0755));
			place.file->permissions = is_file ? 0644 : 0755;
			place.file->subject = path;
			place.file->has_unknown_entries = rest != NULL;
			__qsym_found_file(place.file, place.directory, place.name, place.file->type, NULL);
		}
	}
}

static struct file *start_of(int directory, const char *path)
{
	static _Bool has_started;
	struct description *description;
	_Bool is_directory;
	const char *given;

	if (!has_started) {
		has_started = 1;
		__qsym_found_file(&__qsym_root, NULL, "/", DIRECTORY, NULL);
		__qsym_found_file(&__qsym_first_directory, NULL, ".", DIRECTORY, NULL);
		__qsym_found_file(&temporary, NULL, "/tmp", DIRECTORY, NULL);
		for (unsigned index = 0; (given = __qsym_given_file(index, &is_directory)); index++)
			add_given(given, is_directory);
	}
	if (directory == AT_FDCWD || __qsym_is_certain(*path == '/'))
		return __qsym_current_directory;
	if (!(description = __qsym_description(directory)))
		return NULL;
	__qsym_take_for(description->file, DIRECTORY);
	return description->file->type == DIRECTORY ? description->file : (errno = ENOTDIR, NULL);
}

static _Bool find(int directory, const char *path, int how, struct place *place)
{
	struct walk state = {how};
	struct file *from = start_of(directory, path);
	_Bool is_found = from && walk(&state, from, path, place);

	/* A test may open the host's own devices, and do nothing else with them. */
	if (!is_found || !(how & OPENS) || !place->file || place->directory != &devices || place->file->type != DEVICE)
		__qsym_path_used(path, state.leaves);
	if (is_found && place->file && place->file->is_doubtful) {
		place->file->subject = path;
		if (!(how & ASKS))
			place->file = place->entry->file = NULL;
		else if (!exists(place->file))
			place->file = NULL;
	}
	return is_found;
}

_Bool __qsym_find(int directory, const char *path, int how, struct place *place)
{
	if (!find(directory, path, how, place))
		return 0;
	if (!place->file && (!exists(place->directory) || !place->directory->links))
		return is_missing(place);
	__qsym_take_for(place->directory, DIRECTORY);
	return 1;
}

_Bool __qsym_find_file(int directory, const char *path, int how, struct place *place)
{
	if (!find(directory, path, how | ASKS, place))
		return 0;
	if (place->file && place->ends_in_slash && place->file->type == SYMBOLIC_LINK && !(how & FOLLOWS))
		return __qsym_find_file(directory, path, FOLLOWS, place);
	if (!place->file)
		return is_missing(place);
	if (place->ends_in_slash)
		__qsym_take_for(place->file, DIRECTORY);
	return !place->ends_in_slash || place->file->type == DIRECTORY || (errno = ENOTDIR, 0);
}

_Bool __qsym_find_free(int directory, const char *path, struct place *place)
{
	if (!__qsym_find(directory, path, ASKS, place))
		return 0;
	if (place->file && place->file->origin)
		__qsym_failed();
	return !place->file || (errno = EEXIST, 0);
}
