/* The Linux system calls of Hare's standard library, on the world that the C library has. */
#include "prelude.h"

enum {
	READ = 0, WRITE = 1, CLOSE = 3, LSEEK = 8, IOCTL = 16, READV = 19, WRITEV = 20, GETPID = 39, EXIT = 60,
	CLOCK_GETTIME = 228, EXIT_GROUP = 231, OPENAT = 257, UNLINKAT = 263, READLINKAT = 267, FACCESSAT = 269,
	RENAMEAT2 = 316, GETRANDOM = 318, STATX = 332, OPENAT2 = 437, FACCESSAT2 = 439
};
enum { AT_FDCWD = -100, AT_EMPTY_PATH = 0x1000, O_DIRECTORY = 0x10000, TCGETS = 0x5401, TIOCGWINSZ = 0x5413 };

struct extended_status {
	unsigned mask, block_size;
	unsigned long attributes;
	unsigned links, user, group;
	unsigned short mode;
	unsigned long inode, size, blocks, rest[25];
};

long read(int, void *, size_t), write(int, const void *, size_t), lseek(int, long, int);
long readv(int, void *, int), writev(int, void *, int);
int open(const char *, int, unsigned), close(int), access(const char *, int), unlink(const char *), rename(const char *, const char *);
int stat(const char *, void *), fstat(int, void *), clock_gettime(int, void *), getpid(void), isatty(int);
void _exit(int);

static const char *here(int directory, const char *name)
{
	if (directory != AT_FDCWD)
		__qsym_unmodelled("a directory other than the current one");
	return name;
}

static int open_file(const char *name, int flags, unsigned mode)
{
	if (flags & O_DIRECTORY)
		__qsym_unmodelled("opening a directory");
	return open(name, flags, mode);
}

static int statx(int directory, const char *name, int flags, struct extended_status *result)
{
	struct { unsigned long device, inode, links; unsigned mode, user, group; long special, size, block_size, blocks, rest[9]; } own;

	if ((flags & AT_EMPTY_PATH && !*name ? fstat(directory, &own) : stat(here(directory, name), &own)) < 0)
		return -1;
	*result = (struct extended_status){0x7ff, own.block_size, 0, own.links, 0, 0, own.mode, own.inode, own.size, own.blocks};
	return 0;
}

static long fill_at_random(unsigned char *bytes, size_t count)
{
	for (size_t at = 0; at < count; at++)
		bytes[at] = __qsym_input("getrandom");
	return count;
}

static long serve(long number, long a, void *b, long c, long d, long e)
{
	switch (number) {
	case READ: return read(a, b, c);
	case WRITE: return write(a, b, c);
	case READV: return readv(a, b, c);
	case WRITEV: return writev(a, b, c);
	case CLOSE: return close(a);
	case LSEEK: return lseek(a, (long)b, c);
	case OPENAT: return open_file(here(a, b), c, d);
	case OPENAT2: return open_file(here(a, b), ((long *)c)[0], ((long *)c)[1]);
	case UNLINKAT: return unlink(here(a, b));
	case FACCESSAT: case FACCESSAT2: return access(here(a, b), c);
	/* No file is a link. */
	case READLINKAT: return access(here(a, b), 0) < 0 ? -1 : (errno = EINVAL, -1);
	case STATX: return statx(a, b, c, (void *)e);
	case GETRANDOM: return fill_at_random((void *)a, (size_t)b);
	case GETPID: return getpid();
	case CLOCK_GETTIME: return clock_gettime(a, b);
	case EXIT: case EXIT_GROUP: _exit(a);
	case RENAMEAT2:
		if (!(int)e)
			return rename(here(a, b), here(c, (char *)d));
		break;
	case IOCTL:
		if ((long)b == TCGETS || (long)b == TIOCGWINSZ)
			return isatty(a) - 1;
	}
	char what[40];
	snprintf(what, sizeof what, "Linux's system call %d", (int)number);
	__qsym_unmodelled(what);
}

static long call(long number, long a, long b, long c, long d, long e)
{
	long result = serve(number, a, (void *)b, c, d, e);

	return result < 0 ? -errno : result;
}

long syscall0(long) __asm__("rt.syscall0");
long syscall1(long, long) __asm__("rt.syscall1");
long syscall2(long, long, long) __asm__("rt.syscall2");
long syscall3(long, long, long, long) __asm__("rt.syscall3");
long syscall4(long, long, long, long, long) __asm__("rt.syscall4");
long syscall5(long, long, long, long, long, long) __asm__("rt.syscall5");
long syscall6(long, long, long, long, long, long, long) __asm__("rt.syscall6");
void features(unsigned *) __asm__("rt.cpuid_getfeatureflags");

long syscall0(long number) { return call(number, 0, 0, 0, 0, 0); }
long syscall1(long number, long a) { return call(number, a, 0, 0, 0, 0); }
long syscall2(long number, long a, long b) { return call(number, a, b, 0, 0, 0); }
long syscall3(long number, long a, long b, long c) { return call(number, a, b, c, 0, 0); }
long syscall4(long number, long a, long b, long c, long d) { return call(number, a, b, c, d, 0); }
long syscall5(long number, long a, long b, long c, long d, long e) { return call(number, a, b, c, d, e); }
long syscall6(long number, long a, long b, long c, long d, long e, long f) { return call(number, a, b, c, d, e); }

void features(unsigned *flags)
{
	__qsym_assuming("the processor has no optional instructions");
	flags[0] = flags[1] = 0;
}
