/* The few Linux system calls that Hare's standard library needs to read, print and exit. */
#include "prelude.h"

enum { READ = 0, WRITE = 1, EXIT = 60, EXIT_GROUP = 231 };

long read(int, void *, size_t);
long write(int, const void *, size_t);
void _exit(int);

long syscall1(long, long) __asm__("rt.syscall1");
long syscall3(long, long, void *, long) __asm__("rt.syscall3");

long syscall3(long number, long first, void *second, long third)
{
	long result;

	if (number == EXIT || number == EXIT_GROUP)
		_exit(first);
	if (number != READ && number != WRITE)
		__qsym_unmodelled("a system call other than `read`, `write` and `exit`");
	result = number == READ ? read(first, second, third) : write(first, second, third);
	return result < 0 ? -errno : result;
}

long syscall1(long number, long first) { return syscall3(number, first, NULL, 0); }
