/* Nothing is buffered, so a descriptor and its stream are one thing. Its calls leave the stream's flags alone. */
#include "stream.h"

static void restore_flags(FILE *stream, const FILE *kept)
{
	stream->reads = kept->reads;
	stream->writes = kept->writes;
	stream->at_end = kept->at_end;
	stream->failed = kept->failed;
}

static long transfer(int descriptor, void *bytes, size_t count, _Bool writes)
{
	FILE *stream = __qsym_stream_of(descriptor), kept;
	long done;

	__qsym_room(bytes, count);
	if (!stream || stream->access == (writes ? O_RDONLY : O_WRONLY))
		return errno = EBADF, -1;
	kept = *stream;
	restore_flags(stream, &(FILE){.reads = 1, .writes = 1});
	done = writes ? fwrite(bytes, 1, count, stream) : fread(bytes, 1, count, stream);
	if (stream->failed)
		done = -1;
	restore_flags(stream, &kept);
	return done;
}

long read(int descriptor, void *bytes, size_t count) { return transfer(descriptor, bytes, count, 0); }
long write(int descriptor, void *bytes, size_t count) { return transfer(descriptor, bytes, count, 1); }

long lseek(int descriptor, long offset, int whence)
{
	FILE *stream = __qsym_stream_of(descriptor), kept;

	if (!stream)
		return -1;
	kept = *stream;
	offset = fseek(stream, offset, whence) == 0 ? ftell(stream) : -1;
	restore_flags(stream, &kept);
	return offset;
}

static long transfer_at(int descriptor, void *bytes, size_t count, long offset, _Bool writes)
{
	long position = lseek(descriptor, 0, SEEK_CUR), done;

	if (position < 0 || lseek(descriptor, offset, SEEK_SET) < 0)
		return -1;
	done = transfer(descriptor, bytes, count, writes);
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
	long total = 0, done;

	if (count < 0)
		return errno = EINVAL, -1;
	for (; count > 0; count--, pieces++) {
		if ((done = transfer(descriptor, pieces->bytes, pieces->count, writes)) < 0)
			return done;
		total += done;
		if (done < pieces->count)
			break;
	}
	return total;
}

long readv(int descriptor, const struct piece *pieces, int count) { return transfer_pieces(descriptor, pieces, count, 0); }
long writev(int descriptor, const struct piece *pieces, int count) { return transfer_pieces(descriptor, pieces, count, 1); }

int ftruncate(int descriptor, long size)
{
	FILE *stream = size < 0 ? (errno = EINVAL, NULL) : __qsym_stream_of(descriptor);
	struct file *file;

	if (!stream)
		return -1;
	__qsym_forget_pushed(stream);
	if (stream->access == O_RDONLY || !(file = stream->file) || !(file->mode & REGULAR))
		return errno = EINVAL, -1;
	if (size > LARGEST_FILE)
		__qsym_unmodelled("a file of more than 1 GiB");
	memset(file->bytes + size, 0, file->size - LEAST(file->size, size));
	file->size = size;
	return 0;
}

int ftruncate64(int descriptor, long size) { return ftruncate(descriptor, size); }
int fsync(int descriptor) { return __qsym_stream_of(descriptor) ? 0 : -1; }
int fdatasync(int descriptor) { return fsync(descriptor); }

int dup2(int old, unsigned new)
{
	FILE *stream = __qsym_stream_of(old);

	if (!stream || new >= MOST_STREAMS)
		return errno = EBADF, -1;
	if (old == new)
		return new;
	if (new < 3 || (__qsym_streams[new] && __qsym_streams[new]->is_given))
		__qsym_unmodelled("`dup2` to the descriptor of a stream");
	if (__qsym_streams[new])
		close(new);
	stream->descriptors++;
	__qsym_streams[new] = stream;
	return new;
}

int dup(int old)
{
	int new = 0;

	while (__qsym_streams[new])
		if (++new == MOST_STREAMS)
			return errno = EMFILE, -1;
	if ((new = dup2(old, new)) >= 3)
		__qsym_opened(new, NULL);
	return new;
}

int isatty(int descriptor)
{
	__qsym_assuming("no stream is a terminal");
	if (__qsym_stream_of(descriptor))
		errno = ENOTTY;
	return 0;
}

int vdprintf(int descriptor, const char *format, va_list values)
{
	return __qsym_stream_of(descriptor) ? vfprintf(__qsym_stream_of(descriptor), format, values) : -1;
}

int dprintf(int descriptor, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	return vdprintf(descriptor, format, values);
}
