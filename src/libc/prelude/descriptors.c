/* The table of descriptors. */
#include "file.h"

static struct file input = {.node = FIRST_STANDARD_NODE, .links = 1, .origin = "stdin", .is_unloaded = 1, .lacks_status = 1};
static struct file output = {.node = FIRST_STANDARD_NODE + 1, .links = 1, .origin = "stdout", .lacks_status = 1};
static struct file errors = {.node = FIRST_STANDARD_NODE + 2, .links = 1, .origin = "stderr", .lacks_status = 1};
static struct description first = {&input, .flags = O_RDONLY, 1};
static struct description second = {&output, .flags = O_WRONLY, 1, 1}, third = {&errors, .flags = O_WRONLY, 1, 2};

struct description *__qsym_descriptions[MOST_DESCRIPTORS] = {&first, &second, &third};
int __qsym_descriptor_limit = 3;
void (*__qsym_settle_readers)(struct file *);

static _Bool was_closed[MOST_DESCRIPTORS], closes_at_exec[MOST_DESCRIPTORS];

struct description *__qsym_description(unsigned descriptor)
{
	if (descriptor >= __qsym_descriptor_limit)
		return errno = EBADF, NULL;
	if (__qsym_descriptions[descriptor])
		return __qsym_descriptions[descriptor];
	/*
	 * A program may ask whether a standard descriptor is open. One from the caller was open before, so it is none
	 * that the program has opened since.
	 */
	if ((descriptor < 3 ? !__qsym_is_result_used() : !__qsym_is_symbolic(descriptor)) && was_closed[descriptor])
		__qsym_misuse("a descriptor is used after it was closed");
	return errno = EBADF, NULL;
}

struct description *__qsym_describe(struct file *file, int flags)
{
	struct description *description = __qsym_reserve(sizeof *description);

	*description = (struct description){file, file, .flags = flags};
	return description;
}

static int put_at(int descriptor, struct description *description, _Bool closes)
{
	if (descriptor >= __qsym_descriptor_limit)
		__qsym_descriptor_limit = descriptor + 1;
	description->descriptors++;
	__qsym_descriptions[descriptor] = description;
	closes_at_exec[descriptor] = closes;
	return descriptor;
}

/* A file that takes a standard descriptor is known by that number, so it cannot be lost. */
int __qsym_install(struct description *description, int descriptor, _Bool closes)
{
	while (__qsym_descriptions[descriptor])
		if (++descriptor == MOST_DESCRIPTORS)
			return errno = EMFILE, -1;
	if (descriptor >= 3)
		__qsym_opened(descriptor, NULL);
	return put_at(descriptor, description, closes);
}

int __qsym_close(int descriptor)
{
	struct description *description = __qsym_description(descriptor);

	if (!description)
		return -1;
	descriptor = __qsym_each(descriptor);
	if (description->reader)
		SETTLE_READERS(description->file);
	if (descriptor == 1 || descriptor == 2)
		__qsym_leave_console(descriptor);
	__qsym_closed(descriptor);
	was_closed[descriptor] = 1;
	__qsym_descriptions[descriptor] = NULL;
	if (--description->descriptors || description == &first || description == &second || description == &third)
		return 0;
	if (description->file->readers && ACCESS(description) != O_WRONLY)
		description->file->readers--;
	if (description->sink && description->sink->writers && ACCESS(description) != O_RDONLY)
		description->sink->writers--;
	__qsym_release(description);
	return 0;
}

/* Linux closes the descriptor even if the call fails. */
int close(int descriptor) { return __qsym_close(descriptor) < 0 || __qsym_fails("close", EIO, EINTR, ENOSPC) ? -1 : 0; }

int dup3(int old, unsigned new, int flags)
{
	struct description *description;

	if (old == new || flags & ~O_CLOEXEC)
		return errno = EINVAL, -1;
	if (!(description = __qsym_description(old)) || new >= MOST_DESCRIPTORS)
		return errno = EBADF, -1;
	if (__qsym_descriptions[new = __qsym_each(new)])
		__qsym_close(new);
	return put_at(new, description, flags);
}

int dup2(int old, unsigned new) { return old != new ? dup3(old, new, 0) : __qsym_description(old) ? old : -1; }

static int duplicate(int old, unsigned least, _Bool closes)
{
	struct description *description = __qsym_description(old);

	if (!description)
		return -1;
	if (least >= MOST_DESCRIPTORS)
		return errno = EINVAL, -1;
	return __qsym_fails("dup", EMFILE) ? -1 : __qsym_install(description, __qsym_each(least), closes);
}

int dup(int old) { return duplicate(old, 0, 0); }

int fcntl(int descriptor, int command, void *pointer)
{
	enum { DUPFD, GETFD, SETFD, GETFL, SETFL, GETLK, SETLK, SETLKW, SETOWN, DUPFD_CLOEXEC = 1030, GETPIPE_SZ = 1032, UNLOCKED = 2 };
	enum { CHANGEABLE = O_APPEND | O_NONBLOCK };
	struct description *description = __qsym_description(descriptor);
	int number = (long)pointer;

	if (!description)
		return -1;
	switch (command) {
	case DUPFD: case DUPFD_CLOEXEC: return duplicate(descriptor, number, command != DUPFD);
	case GETFD: return closes_at_exec[descriptor];
	case SETFD: return closes_at_exec[descriptor] = number & 1, 0;
	case GETFL: return SWAP_FLAGS(description->flags);
	case SETFL: return description->flags = (description->flags & ~CHANGEABLE) | (number & CHANGEABLE), 0;
	/* Another process may hold the lock. */
	case GETLK: return *(short *)pointer = ASK("lock", UNLOCKED) % (UNLOCKED + 1), 0;
	case SETLK: case SETLKW: return __qsym_use(*(short *)pointer), -__qsym_fails("fcntl", command == SETLK ? EAGAIN : EINTR);
	case SETOWN: return 0;
	case GETPIPE_SZ: return description->file->type == PIPE ? PIPE_CAPACITY : (errno = EBADF, -1);
	}
	__qsym_unmodelled("this command of `fcntl`");
}

int fcntl64(int descriptor, int command, void *pointer) { return fcntl(descriptor, command, pointer); }
int flock(int descriptor, int how) { return !__qsym_description(descriptor) || __qsym_fails("flock", EAGAIN, EINTR) ? -1 : 0; }
int lockf(int descriptor, int how, long length) { return flock(descriptor, how); }
int getdtablesize(void) { return MOST_DESCRIPTORS; }

int pipe2(int ends[2], int flags)
{
	struct file *file;

	if (flags & ~(O_NONBLOCK | O_CLOEXEC))
		return errno = EINVAL, -1;
	if (__qsym_fails("pipe", EMFILE, ENFILE))
		return -1;
	file = __qsym_new_file(PIPE, 0600);
	file->readers = file->writers = 1;
	ends[0] = __qsym_install(__qsym_describe(file, O_RDONLY | (flags & O_NONBLOCK)), 0, flags & O_CLOEXEC);
	ends[1] = __qsym_install(__qsym_describe(file, O_WRONLY | (flags & O_NONBLOCK)), 0, flags & O_CLOEXEC);
	return ends[1] < 0 ? -1 : 0;
}

int pipe(int ends[2]) { return pipe2(ends, 0); }
