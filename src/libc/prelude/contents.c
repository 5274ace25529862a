/* The bytes of a file. Those from outside are asked for only as far as the program reads. */
#include "file.h"

long getrandom(void *, size_t, unsigned);

/* Untouched bytes cost nothing, so a file has all its room from the start. */
struct file *__qsym_new_file(unsigned type, unsigned permissions)
{
	static unsigned last_node = 200;
	struct file *file = __qsym_reserve(sizeof *file);

	*file = (struct file){type, permissions, ++last_node, .bytes = __qsym_reserve(LARGEST_FILE)};
	return file;
}

struct file *__qsym_outside_file(unsigned type, const char *origin)
{
	struct file *file = __qsym_new_file(type, 0600);

	file->origin = origin;
	file->is_unloaded = 1;
	return file;
}

void __qsym_take_for(struct file *file, unsigned type)
{
	if (file->type != UNDECIDED)
		return;
	file->type = type;
	if (file->entry)
		__qsym_found_file(file, file->parent, file->entry->name, type, type == SYMBOLIC_LINK ? file->bytes : NULL);
}

static unsigned ask_type(struct file *file)
{
	enum { A_FILE, A_DIRECTORY, A_PIPE, A_TERMINAL, A_SOCKET, A_DISK };
	_Bool is_input = file->node == FIRST_STANDARD_NODE;
	unsigned kind;

	if (file->entry) {
		kind = __qsym_outside_number("type", file->subject, A_FILE);
	} else {
		kind = __qsym_outside_number(is_input ? "type of stdin" : "type of output", "", is_input ? A_FILE : A_PIPE);
		/* The others would add paths, and nothing that a program does differently. */
		__qsym_assume((kind == A_FILE) | (kind == A_PIPE) | (kind == A_TERMINAL));
	}
	/* The first path gives the witness, which should be the plainest. */
	if (kind == A_FILE)
		return REGULAR;
	switch (kind) {
	case A_DIRECTORY: return DIRECTORY;
	case A_PIPE: return PIPE;
	case A_TERMINAL: return file->device = TERMINAL, DEVICE;
	}
	return kind == A_SOCKET ? SOCKET : DISK;
}

static unsigned ask_target(struct file *file)
{
	file->bytes = __qsym_outside_string("link", "", "target");
	__qsym_assume(file->size = strlen(file->bytes));
	file->is_unloaded = 0;
	return SYMBOLIC_LINK;
}

void __qsym_decide_type(struct file *file, _Bool may_be_link)
{
	if (file->type != UNDECIDED)
		return;
	__qsym_take_for(file, may_be_link && file->entry && __qsym_happens(LINK, 1) ? ask_target(file) : ask_type(file));
	if (!file->entry && IS_OPEN_WORLD())
		__qsym_found_file(file, NULL, file->origin, file->type, NULL);
}

static void append(struct file *file, const void *bytes, size_t count)
{
	memcpy(file->bytes + file->size, bytes, count);
	file->size += count;
}

void __qsym_load(struct file *file)
{
	struct file *appended = file->sequel;

	if (!file->is_unloaded)
		return;
	file->is_unloaded = 0;
	file->is_borrowed = 1;
	file->bytes = __qsym_outside_bytes(file->origin, file->subject, file, &file->size, &file->is_partial);
	if (appended) {
		file->sequel = NULL;
		__qsym_own(file);
		append(file, appended->bytes, appended->size);
	}
}

static void reveal(struct file *file, size_t wanted)
{
	if (file->is_partial && wanted > file->size) {
		file->size = __qsym_reveal(file->bytes, file->size, wanted);
		file->is_partial = __qsym_is_certain(file->size == wanted);
	}
}

static void require_offsets(const struct file *file)
{
	if (file->has_numbers)
		__qsym_unmodelled("an offset in a file from which `scanf` has read a number");
}

void __qsym_own(struct file *file)
{
	__qsym_load(file);
	require_offsets(file);
	reveal(file, LARGEST_FILE);
	if (file->is_borrowed)
		file->bytes = memcpy(__qsym_reserve(LARGEST_FILE), file->bytes, file->size);
	file->is_borrowed = 0;
}

static size_t size_of(struct file *file)
{
	__qsym_load(file);
	require_offsets(file);
	reveal(file, LARGEST_FILE);
	return file->size;
}

size_t __qsym_position(struct description *description)
{
	if (description->is_at_end)
		description->position = size_of(description->file);
	description->is_at_end = 0;
	return description->position;
}

void __qsym_advance(struct description *description, size_t count)
{
	description->position += count;
	if (description->file->readers)
		description->file->drained = description->position;
}

/* Comes when a read needs more than the file has. */
static void run_dry(struct description *description, size_t needed, _Bool *failed)
{
	struct file *file = description->file;

	if (file->writers && !file->sequel) {
		if (description->flags & O_NONBLOCK)
			errno = EAGAIN, *failed = 1;
		else if (IS_INTERRUPTED())
			*failed = 1;
		while (!*failed && file->writers && UNREAD_IN(description) < needed)
			__qsym_await_change("the program waits for bytes that only it could write");
	} else if (file->origin) {
		/* A terminal ends only for one read, and nobody types again. */
		if (file->device == TERMINAL && file->has_ended)
			__qsym_wait_for_ever();
		file->has_ended |= file->device == TERMINAL;
		__qsym_idle();
	}
}

size_t __qsym_available(struct description *description, size_t needed, size_t wanted, _Bool *failed)
{
	struct file *file = description->file;
	size_t position;

	if (file->entry)
		__qsym_take_for(file, REGULAR);
	if (file->type == DIRECTORY)
		return errno = EISDIR, *failed = 1, 0;
	if (file->readers && file->sequel && !UNREAD_IN(description)) {
		file = description->file = file->sequel;
		description->position = 0;
	}
	__qsym_load(file);
	if (!description->has_numbers)
		require_offsets(file);
	position = __qsym_position(description);
	wanted = LEAST(wanted, LARGEST_FILE);
	if (file->device == RANDOM && __qsym_each(position + wanted) > file->size)
		file->size += getrandom(file->bytes + file->size, position + wanted - file->size, 0);
	if (file->device == RANDOM)
		__qsym_answered();
	reveal(file, position + wanted);
	file->has_lookahead = 0;
	if (file->writers ? UNREAD_IN(description) < needed : file->origin && needed && !UNREAD_IN(description))
		run_dry(description, needed, failed);
	return UNREAD_IN(description);
}

void __qsym_offer_overflow(struct description *description, size_t skipped, const void *target, size_t count)
{
	struct file *file = description->file;
	size_t enough;

	if (!file->origin || !(enough = __qsym_overflowing(target, count)))
		return;
	if (file->entry)
		__qsym_take_for(file, REGULAR);
	if (file->type == DIRECTORY)
		return;
	__qsym_load(file);
	enough += __qsym_position(description) + skipped;
	if (file->is_partial && !__qsym_is_symbolic(enough) && enough > file->size && __qsym_reveal_far(file->bytes, enough))
		file->size = enough;
}

static long put_in_pipe(struct description *description, const void *bytes, size_t count)
{
	enum { ATOMIC = 4096 };
	struct file *pipe = description->sink;
	size_t room = PIPE_CAPACITY - (pipe->size - pipe->drained);

	/* Another process reads it. */
	if (pipe->sequel)
		return count;
	if (!pipe->readers)
		return raise(SIGPIPE), errno = EPIPE, -1;
	if (count > room && pipe->type == PIPE) {
		if (!(description->flags & O_NONBLOCK)) {
			size_t first = count > ATOMIC ? room : 0;
			long rest;

			append(pipe, bytes, first);
			__qsym_await_change("the program waits for room in a pipe that only it could read");
			return (rest = put_in_pipe(description, (const char *)bytes + first, count - first)) < 0 ? rest : first + rest;
		}
		if (count <= ATOMIC || !room)
			return errno = EAGAIN, -1;
		count = room;
	}
	append(pipe, bytes, count);
	return count;
}

long __qsym_put(struct description *description, const void *bytes, size_t count)
{
	struct file *file = description->sink;

	if (description->console)
		return __qsym_print(description->console, bytes, count), count;
	if (!file)
		return count;
	if (file->entry)
		__qsym_take_for(file, REGULAR);
	SETTLE_READERS(file);
	if (file->writers)
		return put_in_pipe(description, bytes, count);
	if (file->type != REGULAR)
		return file->device == FULL ? (errno = ENOSPC, -1) : count;
	if (description->flags & O_APPEND && file->is_unloaded) {
		if (!file->sequel)
			file->sequel = __qsym_new_file(REGULAR, 0);
		description->is_at_end = 1;
		return append(file->sequel, bytes, count), count;
	}
	__qsym_own(file);
	description->is_at_end |= (description->flags & O_APPEND) != 0;
	if (__qsym_position(description) > LARGEST_FILE - count)
		return errno = EFBIG, -1;
	memcpy(file->bytes + description->position, bytes, count);
	description->position += count;
	file->size += (description->position - LEAST(file->size, description->position)) * (count != 0);
	return count;
}

long __qsym_seek(struct description *description, long offset, int whence)
{
	struct file *file = description->file;

	if (file->entry)
		__qsym_take_for(file, REGULAR);
	__qsym_decide_type(file, 0);
	if (file->type == PIPE || file->type == SOCKET || file->device == TERMINAL) {
		if (file->origin)
			__qsym_answered(), __qsym_failed();
		return errno = ESPIPE, -1;
	}
	if (description->console)
		__qsym_answered();
	if (file->type == DEVICE)
		return 0;
	require_offsets(file);
	offset += whence == SEEK_CUR ? __qsym_position(description) : whence == SEEK_END ? size_of(file) : 0;
	if (offset < 0 || whence < SEEK_SET || whence > SEEK_END)
		return errno = EINVAL, -1;
	description->is_at_end = 0;
	return description->position = offset;
}
