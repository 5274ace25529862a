/* The Linux system calls of Hare's standard library, on the world that the C library has. */
#include "outside.h"

/* Each of these takes what the function of its name does. The first give an `int`, and the others a `long`. */
#define NARROW_CALLS(each) \
	each(3, close) each(7, poll) each(10, mprotect) each(11, munmap) each(16, ioctl) each(32, dup) each(35, nanosleep) \
	each(39, getpid) each(41, socket) each(42, connect) each(43, accept) each(48, shutdown) each(49, bind) each(50, listen) \
	each(51, getsockname) each(52, getpeername) each(53, socketpair) each(54, setsockopt) each(55, getsockopt) each(57, fork) \
	each(59, execve) each(61, wait4) each(62, kill) each(63, uname) each(72, fcntl) each(73, flock) each(77, ftruncate) \
	each(80, chdir) each(81, fchdir) each(91, fchmod) each(93, fchown) each(95, umask) each(97, getrlimit) each(110, getppid) \
	each(112, setsid) each(228, clock_gettime) each(233, epoll_ctl) each(257, openat) each(258, mkdirat) each(259, mknodat) \
	each(260, fchownat) each(263, unlinkat) each(265, linkat) each(266, symlinkat) each(271, ppoll) each(280, utimensat) \
	each(281, epoll_pwait) each(288, accept4) each(291, epoll_create1) each(292, dup3) each(293, pipe2) each(439, faccessat)
#define WIDE_CALLS(each) \
	each(0, read) each(1, write) each(8, lseek) each(19, readv) each(20, writev) each(44, sendto) each(45, recvfrom) \
	each(46, sendmsg) each(47, recvmsg) each(217, getdents64) each(267, readlinkat) each(318, getrandom)

#define DECLARE_NARROW(number, name) int name(long, long, long, long, long, long);
#define DECLARE_WIDE(number, name) long name(long, long, long, long, long, long);
#define SERVE(number, name) case number: return name(a, b, c, d, e, f);

NARROW_CALLS(DECLARE_NARROW)
WIDE_CALLS(DECLARE_WIDE)

enum {
	MMAP = 9, SIGACTION = 13, SIGPROCMASK, EXIT = 60, GETCWD = 79, EXIT_GROUP = 231, FCHMODAT = 268, FACCESSAT, RENAMEAT2 = 316,
	EXECVEAT = 322, STATX = 332, OPENAT2 = 437
};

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
	struct { unsigned long device, inode, links; unsigned mode, user, group; long special, size, block_size, blocks, times[6], rest[3]; } own;

	if (fstatat(directory, name, &own, flags) < 0)
		return -1;
	*result = (struct extended_status){
		0x7ff, own.block_size, 0, own.links, own.user, own.group, own.mode, own.inode, own.size, own.blocks, 0,
		{own.times[0], own.times[1], 0, 0, own.times[4], own.times[5], own.times[2], own.times[3]},
	};
	return 0;
}

/* The kernel's record has its fields in another order than glibc's. */
static int set_action(int number, const long *new, long *old)
{
	int sigaction(int, const long *, long *);
	enum { MASK = 1, FLAGS = 17, WORDS = 19 };
	long earlier[WORDS];

	if (sigaction(number, new ? (long[WORDS]){new[0], [MASK] = new[3], [FLAGS] = new[1]} : NULL, earlier) < 0)
		return -1;
	if (old)
		old[0] = earlier[0], old[1] = (unsigned)earlier[FLAGS], old[2] = 0, old[3] = earlier[MASK];
	return 0;
}

static long serve(long number, long a, long b, long c, long d, long e, long f)
{
	char what[40];

	switch (number) {
	NARROW_CALLS(SERVE)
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
