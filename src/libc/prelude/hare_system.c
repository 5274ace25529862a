/* The Linux system calls of Hare's standard library, on the world that the C library has. */
#include "outside.h"

/*
 * Each call has its number on amd64, and the one that arm64 and rv64 share. These take what the function of their name
 * does. The first give an `int`, and the others a `long`.
 */
#define NARROW_CALLS(each) \
	each(3, 57, close) each(10, 226, mprotect) each(11, 215, munmap) each(16, 29, ioctl) each(32, 23, dup) \
	each(35, 101, nanosleep) each(39, 172, getpid) each(41, 198, socket) each(42, 203, connect) each(43, 202, accept) \
	each(48, 210, shutdown) each(49, 200, bind) each(50, 201, listen) each(51, 204, getsockname) each(52, 205, getpeername) \
	each(53, 199, socketpair) each(54, 208, setsockopt) each(55, 209, getsockopt) each(59, 221, execve) each(61, 260, wait4) \
	each(62, 129, kill) each(63, 160, uname) each(72, 25, fcntl) each(73, 32, flock) each(77, 46, ftruncate) \
	each(80, 49, chdir) each(81, 50, fchdir) each(91, 52, fchmod) each(93, 55, fchown) each(95, 166, umask) \
	each(97, 163, getrlimit) each(110, 173, getppid) each(112, 157, setsid) each(228, 113, clock_gettime) \
	each(233, 21, epoll_ctl) each(257, 56, openat) each(258, 34, mkdirat) each(259, 33, mknodat) each(260, 54, fchownat) \
	each(263, 35, unlinkat) each(265, 37, linkat) each(266, 36, symlinkat) each(271, 73, ppoll) each(280, 88, utimensat) \
	each(281, 22, epoll_pwait) each(288, 242, accept4) each(291, 20, epoll_create1) each(292, 24, dup3) each(293, 59, pipe2) \
	each(439, 439, faccessat)
#define WIDE_CALLS(each) \
	each(0, 63, read) each(1, 64, write) each(8, 62, lseek) each(19, 65, readv) each(20, 66, writev) each(44, 206, sendto) \
	each(45, 207, recvfrom) each(46, 211, sendmsg) each(47, 212, recvmsg) each(217, 61, getdents64) each(267, 78, readlinkat) \
	each(318, 278, getrandom)
/* Later machines do without these. */
#define AMD64_CALLS(each) each(7, , poll) each(57, , fork)
/* These differ from their functions. */
#define SPECIAL_CALLS(each) \
	each(9, 222, MMAP) each(13, 134, SIGACTION) each(14, 135, SIGPROCMASK) each(60, 93, EXIT) each(79, 17, GETCWD) \
	each(231, 94, EXIT_GROUP) each(268, 53, FCHMODAT) each(269, 48, FACCESSAT) each(316, 276, RENAMEAT2) \
	each(322, 281, EXECVEAT) each(332, 291, STATX) each(437, 437, OPENAT2)

#define DECLARE_NARROW(number, generic, name) int name(long, long, long, long, long, long);
#define DECLARE_WIDE(number, generic, name) long name(long, long, long, long, long, long);
#define DECLARE_SPECIAL(number, generic, name) name = number,
#define SERVE(number, generic, name) case number: return name(a, b, c, d, e, f);
#define TRANSLATE(number, generic, name) case generic: return number;

NARROW_CALLS(DECLARE_NARROW)
AMD64_CALLS(DECLARE_NARROW)
WIDE_CALLS(DECLARE_WIDE)
enum { SPECIAL_CALLS(DECLARE_SPECIAL) };

long mmap(long, long, long, long, long, long);
int fstatat(int, long, void *, int), renameat(int, long, int, long), fchmodat(int, long, int, int), sigprocmask(int, long, long);
char *getcwd(long, long);
void _exit(int);

struct extended_status {
	unsigned mask, block_size;
	unsigned long attributes;
	unsigned links, user, group;
	unsigned short mode;
	unsigned long inode, size, blocks, attributes_mask, times[8], rest[16];
};

static int statx(int directory, long name, int flags, struct extended_status *result)
{
	struct {
		unsigned long device, inode;
		/* Only these fields differ between the machines. */
		union {
			struct { unsigned long links; unsigned mode, user, group; };
			struct { unsigned mode, links, user, group; } generic;
		};
		long special, size, block_size, blocks, times[6], rest[3];
	} own;

	if (fstatat(directory, name, &own, flags) < 0)
		return -1;
	*result = (struct extended_status){
		0x7ff, own.block_size, 0, own.links, own.user, own.group, own.mode, own.inode, own.size, own.blocks, 0,
		{own.times[0], own.times[1], 0, 0, own.times[4], own.times[5], own.times[2], own.times[3]},
	};
	if (__qsym_architecture() != AMD64) {
		result->mode = own.generic.mode;
		result->links = own.generic.links;
		result->user = own.generic.user;
		result->group = own.generic.group;
	}
	return 0;
}

/* The kernel's record has its fields in another order than glibc's. On rv64 it has no restorer before the mask. */
static int set_action(int number, const long *new, long *old)
{
	int sigaction(int, const long *, long *);
	enum { MASK = 1, FLAGS = 17, WORDS = 19 };
	long earlier[WORDS];
	int kernel_mask = __qsym_architecture() == RV64 ? 2 : 3;

	if (sigaction(number, new ? (long[WORDS]){new[0], [MASK] = new[kernel_mask], [FLAGS] = new[1]} : NULL, earlier) < 0)
		return -1;
	if (old)
		old[0] = earlier[0], old[1] = (unsigned)earlier[FLAGS], old[2] = 0, old[kernel_mask] = earlier[MASK];
	return 0;
}

/* Negative for a call that is not known. */
static long number_on_amd64(long number)
{
	if (__qsym_architecture() == AMD64)
		return number;
	switch (number) {
	NARROW_CALLS(TRANSLATE)
	WIDE_CALLS(TRANSLATE)
	SPECIAL_CALLS(TRANSLATE)
	}
	return -1;
}

static long serve(long number, long a, long b, long c, long d, long e, long f)
{
	char what[40];

	switch (number_on_amd64(number)) {
	NARROW_CALLS(SERVE)
	AMD64_CALLS(SERVE)
	WIDE_CALLS(SERVE)
	case MMAP: return mmap(a, b, c, d, e, f);
	case SIGACTION: return set_action(a, (long *)b, (long *)c);
	case SIGPROCMASK: return sigprocmask(a, b, c);
	case GETCWD: return getcwd(a, b) ? strlen((char *)a) + 1 : -1;
	case FCHMODAT: return fchmodat(a, b, c, 0);
	case FACCESSAT: return faccessat(a, b, c, 0, 0, 0);
	case OPENAT2: return openat(a, b, ((long *)c)[0], ((long *)c)[1], 0, 0);
	case STATX: return statx(a, b, c, (void *)e);
	case EXECVEAT: return execve(b, c, d, 0, 0, 0);
	case EXIT: case EXIT_GROUP: _exit(a);
	case RENAMEAT2:
		if (!(int)e)
			return renameat(a, b, c, d);
	}
	snprintf(what, sizeof what, "Linux's system call %d", (int)number);
	__qsym_unmodelled(what);
}

static long call(long number, long a, long b, long c, long d, long e, long f)
{
	long result = serve(number, a, b, c, d, e, f);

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

long syscall0(long number) { return call(number, 0, 0, 0, 0, 0, 0); }
long syscall1(long number, long a) { return call(number, a, 0, 0, 0, 0, 0); }
long syscall2(long number, long a, long b) { return call(number, a, b, 0, 0, 0, 0); }
long syscall3(long number, long a, long b, long c) { return call(number, a, b, c, 0, 0, 0); }
long syscall4(long number, long a, long b, long c, long d) { return call(number, a, b, c, d, 0, 0); }
long syscall5(long number, long a, long b, long c, long d, long e) { return call(number, a, b, c, d, e, 0); }
long syscall6(long number, long a, long b, long c, long d, long e, long f) { return call(number, a, b, c, d, e, f); }

void features(unsigned *flags)
{
	__qsym_assuming("the processor has no optional instructions");
	flags[0] = flags[1] = 0;
}
