/* The process and its machine. */
#include "outside.h"

int getpagesize(void) { return 4096; }

long sysconf(int name)
{
	enum { ARGUMENT_BYTES, TICKS_A_SECOND = 2, OPEN_FILES = 4, PAGE_SIZE = 30, LINE_BYTES = 43, PROCESSORS = 83, PROCESSORS_ONLINE };
	static long processors;

	switch (name) {
	case ARGUMENT_BYTES: return 1 << 21;
	case TICKS_A_SECOND: return 100;
	case OPEN_FILES: return 1024;
	case PAGE_SIZE: return getpagesize();
	case LINE_BYTES: return 2048;
	case PROCESSORS: case PROCESSORS_ONLINE: return __qsym_answered(), processors ? processors : (processors = (__qsym_input("processors") & 0x1fff) + 1);
	}
	if (!IS_OPEN_WORLD())
		__qsym_unmodelled("this question to `sysconf`");
	return (ASK("limit", 256) & 0x7fffffff) - 1l;
}

long fpathconf(int descriptor, int name)
{
	enum { NAME_BYTES = 3, PATH_BYTES };

	return __qsym_fails("pathconf", EINVAL) ? -1 : name == NAME_BYTES ? 255 : name == PATH_BYTES ? 4096 : (ASK("limit", 256) & 0x7fffffff) - 1l;
}

long pathconf(const char *path, int name) { return strlen(path), fpathconf(-1, name); }

int klee_get_errno(void) { return errno; }

int getpid(void)
{
	static int process;

	__qsym_answered();
	if (!process)
		process = (__qsym_input("getpid") & 0x3fffff) + 1;
	return process;
}

static int process_number(const char *whose) { return (ASK(whose, 0) & 0x3fffff) + 1; }

int getppid(void) { return process_number("parent"); }
int getpgrp(void) { return ASK("leads its group", 0) ? getpid() : process_number("process group"); }
int getpgid(int process) { return __qsym_fails("getpgid", ESRCH) ? -1 : getpgrp(); }
int getsid(int process) { return getpgid(process); }

/* What these change is the system's alone, so a test must not make them. */
static int change(const char *call) { return __qsym_answered(), -__qsym_fails(call, EPERM); }

int setsid(void) { return change("setsid") ? -1 : getpid(); }
int setpgid(int process, int group) { return change("setpgid"); }
int setpriority(int which, unsigned who, int priority) { return change("setpriority"); }
int getpriority(int which, unsigned who) { return __qsym_fails("getpriority", ESRCH) ? -1 : (int)(ASK("priority", 20) % 40) - 20; }
int nice(int more) { return change("nice") ? -1 : getpriority(0, 0); }
int sethostname(const char *name, size_t length) { return __qsym_room(name, length), change("sethostname"); }
int setrlimit(int resource, const size_t *limits) { return __qsym_use(limits[0] | limits[1]), change("setrlimit"); }
int setrlimit64(int resource, const size_t *limits) { return setrlimit(resource, limits); }
int sched_yield(void) { return 0; }

int getrlimit(int resource, size_t *limits)
{
	enum { STACK = 3, OPEN_FILES = 7 };

	__qsym_answered();
	__qsym_assuming("the limits on resources are the usual ones");
	limits[0] = resource == OPEN_FILES ? 1024 : resource == STACK ? 8 << 20 : -1;
	limits[1] = resource == OPEN_FILES ? 4096 : -1;
	return 0;
}

int getrlimit64(int resource, size_t *limits) { return getrlimit(resource, limits); }

enum { NAME_SIZE = 65 };

static void copy_name(char *target, const char *name) { memcpy(target, name, strlen(name) + 1); }

static const char *host_name(void)
{
	static const char *name;

	return __qsym_answered(), name ? name : (name = __qsym_ask_name("host", "localhost", NAME_SIZE));
}

int gethostname(char *target, size_t size)
{
	const char *name = host_name();

	__qsym_room(target, size);
	memcpy(target, name, LEAST(size, strlen(name) + 1));
	return strlen(name) < size ? 0 : (errno = ENAMETOOLONG, -1);
}

int uname(char (*names)[NAME_SIZE])
{
	static const char machines[][8] = {[AMD64] = "x86_64", "aarch64", "riscv64", "armv7l", "riscv32", "i686"};
	const char *host = host_name();

	memset(names, 0, 6 * NAME_SIZE);
	copy_name(names[0], "Linux");
	copy_name(names[1], host);
	copy_name(names[2], __qsym_ask_name("release", "6.1.0", NAME_SIZE));
	copy_name(names[3], "#1");
	copy_name(names[4], machines[__qsym_architecture()]);
	return 0;
}
