/* Reading and writing through descriptors. */
#include "file.h"

/* Whether the program may look at the result of its call, and is not its language's library. */
_Bool __qsym_is_own_call(void);

/* A standard descriptor may go both ways, as one to a terminal or a socket does. */
static _Bool allows(const struct description *description, int refused)
{
	return !(description->flags & O_PATH) && (ACCESS(description) != refused || (!description->sink && IS_OPEN_WORLD()));
}

static size_t cut_short(size_t count)
{
	unsigned fewer = count > 1 ? __qsym_happens(SHORT_COUNT, LEAST(count - 1, -1u)) : 0;

	return fewer ? fewer : count;
}

long __qsym_read(struct description *description, void *bytes, size_t count)
{
	_Bool failed = 0;
	size_t got, fewer;

	if (!description || !allows(description, O_WRONLY))
		return __qsym_room(bytes, count), errno = EBADF, -1;
	if (description->socket && description->socket->stops_reading)
		return 0;
	if (description->has_numbers)
		__qsym_unmodelled("`read` after `scanf` on one descriptor");
	SETTLE_READERS(description->file);
	__qsym_offer_overflow(description, 0, bytes, count);
	if (!count)
		return description->file->type == DIRECTORY ? (errno = EISDIR, -1) : 0;
	if (IS_LIVE(description->file)) {
		if (description->flags & O_NONBLOCK && __qsym_happens(DELAY, 1))
			return __qsym_answered(), __qsym_failed(), errno = EAGAIN, -1;
		if (!(description->flags & O_NONBLOCK) && IS_INTERRUPTED())
			return -1;
	}
	got = __qsym_available(description, 1, count, &failed);
	got = LEAST(got, count);
	if (IS_LIVE(description->file) && (fewer = cut_short(got)) != got)
		__qsym_limited(got = __qsym_each(fewer));
	memcpy(bytes, description->file->bytes + description->position, got);
	__qsym_room(bytes, count);
	__qsym_advance(description, got);
	return failed ? -1 : got;
}

long __qsym_write(struct description *description, const void *bytes, size_t count)
{
	size_t fewer;

	__qsym_room(bytes, count);
	if (!description || !allows(description, O_RDONLY))
		return errno = EBADF, -1;
	if (description->socket && description->socket->stops_writing)
		return raise(SIGPIPE), errno = EPIPE, -1;
	if (description->socket && description->socket->state != CONNECTED)
		return __qsym_answered(), errno = ENOTCONN, -1;
	if (description->reader)
		SETTLE_READERS(description->file);
	if (description->flags & O_NONBLOCK && !description->sink && __qsym_happens(DELAY, 1))
		return __qsym_answered(), __qsym_failed(), errno = EAGAIN, -1;
	/* A device that has little room takes less, and to the program that is a kind of failure. */
	if (!(description->sink && description->sink->writers) && __qsym_is_own_call() && (fewer = cut_short(count)) != count)
		__qsym_limited(count = fewer), __qsym_failed();
	if (!description->console)
		__qsym_print(0, bytes, count);
	return __qsym_put(description, bytes, count);
}

static _Bool fails(const struct description *description, _Bool writes)
{
	if (!description)
		return 0;
	if (description->socket)
		return writes ? __qsym_fails("write", EPIPE, ECONNRESET, EINTR) : __qsym_fails("read", ECONNRESET, EINTR, ETIMEDOUT);
	return writes ? __qsym_fails("write", ENOSPC, EIO, EINTR) : __qsym_fails("read", EIO, EINTR);
}

static long transfer(struct description *description, void *bytes, size_t count, _Bool writes)
{
	return writes ? __qsym_write(description, bytes, count) : __qsym_read(description, bytes, count);
}

static long transfer_here(int descriptor, void *bytes, size_t count, _Bool writes)
{
	struct description *description = __qsym_description(descriptor);

	return fails(description, writes) ? -1 : transfer(description, bytes, count, writes);
}

long read(int descriptor, void *bytes, size_t count) { return transfer_here(descriptor, bytes, count, 0); }
long write(int descriptor, void *bytes, size_t count) { return transfer_here(descriptor, bytes, count, 1); }

long lseek(int descriptor, long offset, int whence)
{
	struct description *description = __qsym_description(descriptor);

	return description ? SETTLE_READERS(description->file), __qsym_seek(description, offset, whence) : -1;
}

static long transfer_at(int descriptor, void *bytes, size_t count, long offset, _Bool writes)
{
	long position = offset < 0 ? (errno = EINVAL, -1) : lseek(descriptor, 0, SEEK_CUR), done;

	if (position < 0 || lseek(descriptor, offset, SEEK_SET) < 0)
		return -1;
	done = transfer_here(descriptor, bytes, count, writes);
	lseek(descriptor, position, SEEK_SET);
	return done;
}

long pread(int descriptor, void *bytes, size_t count, long offset) { return transfer_at(descriptor, bytes, count, offset, 0); }
long pwrite(int descriptor, void *bytes, size_t count, long offset) { return transfer_at(descriptor, bytes, count, offset, 1); }
long pread64(int descriptor, void *bytes, size_t count, long offset) { return pread(descriptor, bytes, count, offset); }
long pwrite64(int descriptor, void *bytes, size_t count, long offset) { return pwrite(descriptor, bytes, count, offset); }
long lseek64(int descriptor, long offset, int whence) { return lseek(descriptor, offset, whence); }

struct piece {
	void *bytes;
	size_t count;
};

static long transfer_pieces(int descriptor, const struct piece *pieces, int count, _Bool writes)
{
	struct description *description = __qsym_description(descriptor);
	long total = 0, done;

	if (!description || fails(description, writes))
		return -1;
	if (count < 0)
		return errno = EINVAL, -1;
	for (; count > 0; count--, pieces++) {
		/* A pipe that has given something does not wait for more. */
		if (total && !writes && description->file->writers && !UNREAD_IN(description))
			break;
		if ((done = transfer(description, pieces->bytes, pieces->count, writes)) < 0)
			return total ? total : done;
		total += done;
		if (done < pieces->count)
			break;
	}
	return total;
}

long readv(int descriptor, const struct piece *pieces, int count) { return transfer_pieces(descriptor, pieces, count, 0); }
long writev(int descriptor, const struct piece *pieces, int count) { return transfer_pieces(descriptor, pieces, count, 1); }

long sendfile(int to, int from, long *offset, size_t count)
{
	char *bytes = __qsym_reserve(count = LEAST(count, LARGEST_FILE));
	long done = offset ? pread(from, bytes, count, *offset) : read(from, bytes, count);
	struct description *target = __qsym_description(to);

	if (done > 0)
		done = target && allows(target, O_RDONLY) ? __qsym_put(target, bytes, done) : (errno = EBADF, -1);
	if (offset && done > 0)
		*offset += done;
	__qsym_release(bytes);
	return done;
}

long sendfile64(int to, int from, long *offset, size_t count) { return sendfile(to, from, offset, count); }

int __qsym_resize(struct file *file, long size)
{
	if (size > LARGEST_FILE)
		return __qsym_answered(), __qsym_failed(), errno = EFBIG, -1;
	SETTLE_READERS(file);
	if (!size) {
		file->bytes = __qsym_reserve(LARGEST_FILE);
		file->is_unloaded = file->is_partial = file->is_borrowed = file->has_numbers = file->size = 0;
		file->sequel = NULL;
	}
	__qsym_own(file);
	memset(file->bytes + size, 0, file->size - LEAST(file->size, size));
	file->size = size;
	return 0;
}

int ftruncate(int descriptor, long size)
{
	struct description *description = size < 0 ? (errno = EINVAL, NULL) : __qsym_description(descriptor);

	if (!description || __qsym_fails("ftruncate", EIO, EFBIG))
		return -1;
	__qsym_take_for(description->file, REGULAR);
	if (ACCESS(description) == O_RDONLY || description->file->type != REGULAR)
		return errno = EINVAL, -1;
	return __qsym_resize(description->file, size);
}

int ftruncate64(int descriptor, long size) { return ftruncate(descriptor, size); }

int fsync(int descriptor)
{
	struct description *description = __qsym_description(descriptor);

	if (!description || __qsym_fails("fsync", EIO, ENOSPC))
		return -1;
	return description->file->type == PIPE || description->socket ? (errno = EINVAL, -1) : 0;
}

int fdatasync(int descriptor) { return fsync(descriptor); }
void sync(void) { __qsym_answered(); }
int posix_fadvise(int descriptor, long offset, long length, int advice) { return __qsym_description(descriptor) ? 0 : EBADF; }
