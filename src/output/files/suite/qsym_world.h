/*
 * Gives a test the world that its path has met: variables, files in a folder of its own, and the answers to some calls
 * of the C library, such as those that fail. Answers need Linux on amd64. Compile with -fno-builtin, so that each call
 * in the source is made.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define SET_VARIABLE(name, value) setenv(name, value, 1)
#define UNSET_VARIABLE(name) unsetenv(name)

/* Files. The folder stands for the root, and the program starts one level down. */

static char qsym_root[4096];
static pid_t qsym_owner;

QSYM_HELPER void qsym_remove(int directory, const char *name)
{
	struct dirent *entry;
	DIR *listing;

	if (unlinkat(directory, name, 0) == 0)
		return;
	fchmodat(directory, name, 0700, 0);
	if ((listing = fdopendir(openat(directory, name, O_DIRECTORY | O_NOFOLLOW)))) {
		while ((entry = readdir(listing)))
			if (!qsym_is_named(entry->d_name, ".") && !qsym_is_named(entry->d_name, ".."))
				qsym_remove(dirfd(listing), entry->d_name);
		closedir(listing);
	}
	unlinkat(directory, name, AT_REMOVEDIR);
}

QSYM_HELPER void qsym_leave_folder(void)
{
	qsym_is_answering = 0;
	if (getpid() == qsym_owner)
		qsym_remove(AT_FDCWD, qsym_root);
}

QSYM_HELPER void qsym_enter_folder(void)
{
	const char *above = getenv("TMPDIR");

	snprintf(qsym_root, sizeof qsym_root, "%s/qsym-XXXXXX", above && *above == '/' ? above : "/tmp");
	if (!mkdtemp(qsym_root) || chdir(qsym_root) || mkdir("tmp", 0777) || mkdir("current", 0777) || chdir("current"))
		qsym_fail(0, "cannot make a folder");
	qsym_owner = getpid();
	atexit(qsym_leave_folder);
}

QSYM_HELPER char *qsym_confined(const char *path)
{
	size_t size = (size_t)snprintf(NULL, 0, "%s%s", qsym_root, path) + 1;
	char *whole = (char *)qsym_keep((uintptr_t)qsym_zeros(size));

	snprintf(whole, size, "%s%s", *path == '/' ? qsym_root : "", path);
	return whole;
}

QSYM_HELPER void qsym_make_file(const char *path, const unsigned char *bytes, size_t count)
{
	FILE *file = fopen(qsym_confined(path), "w");

	if (!file || fwrite(bytes, 1, count, file) != count || fclose(file))
		qsym_fail(0, "cannot make the file %s", path);
}

#define ENTER_EMPTY_FOLDER() qsym_enter_folder()
#define MAKE_FILE(path, literal) qsym_make_file(path, QSYM_BYTES(literal))
#define MAKE_DIRECTORY(path) (void)(mkdir(qsym_confined(path), 0777) && (qsym_fail(0, "cannot make a directory"), 0))
#define MAKE_LINK(path, target) (void)(symlink(target, qsym_confined(path)) && (qsym_fail(0, "cannot make a link"), 0))

/* Answers */

struct qsym_function {
	const char *name;
	/* A sanitizer's own version, if it has one, and otherwise the library's. */
	void *next;
	long calls;
	int is_only_answered;
};

static struct qsym_action {
	struct qsym_action *next;
	const struct qsym_function *function;
	long call;
	enum { QSYM_RAISE, QSYM_FEED, QSYM_STORE, QSYM_POINT, QSYM_LIMIT, QSYM_CONFINE, QSYM_RUN, QSYM_ERROR, QSYM_ERRNO, QSYM_WAIT, QSYM_RETURN, QSYM_ECHO, QSYM_STREAM } kind;
	/* The position of an argument, or a descriptor. */
	int place;
	long number;
	const unsigned char *bytes;
	size_t count;
} *qsym_actions, **qsym_actions_end = &qsym_actions, qsym_next_action;

QSYM_HELPER void qsym_act(int kind, int place, long number, const unsigned char *bytes, size_t count)
{
	struct qsym_action *action = qsym_zeros(sizeof *action);

	*action = (struct qsym_action){NULL, qsym_next_action.function, qsym_next_action.call, kind, place, number, bytes, count};
	*qsym_actions_end = action;
	qsym_actions_end = &action->next;
}

/* Says what the call with this number does, in the words that follow. Positions of arguments count from 0. */
#define ON_CALL(name, number) (void)(qsym_next_action.function = &qsym_function_##name, qsym_next_action.call = (number))
#define RAISES(signal) qsym_act(QSYM_RAISE, 0, signal, NULL, 0)
#define FEEDS(descriptor, literal) qsym_act(QSYM_FEED, descriptor, 0, QSYM_BYTES(literal))
#define STORES(position, offset, literal) qsym_act(QSYM_STORE, position, offset, QSYM_BYTES(literal))
#define STORES_POINTER(position, offset, pointer) qsym_act(QSYM_POINT, position, offset, pointer, 0)
#define TAKES_ONLY(count) qsym_act(QSYM_LIMIT, 2, count, NULL, 0)
#define HAS_PATH(position) qsym_act(QSYM_CONFINE, position, 0, NULL, 0)
#define STILL_RUNS() qsym_act(QSYM_RUN, 0, 0, NULL, 0)
#define SETS_ERROR(position) qsym_act(QSYM_ERROR, position, 0, NULL, 0)
#define SETS_ERROR_OF(stream) qsym_act(QSYM_ERROR, 0, (long)(stream), NULL, 0)
#define SETS_ERRNO(code) qsym_act(QSYM_ERRNO, 0, code, NULL, 0)
#define RETURNS(value) qsym_act(QSYM_RETURN, 0, (long)(value), NULL, 0)
#define RETURNS_ARGUMENT(position, offset) qsym_act(QSYM_ECHO, position, offset, NULL, 0)
#define RETURNS_STREAM(descriptor) qsym_act(QSYM_STREAM, descriptor, 0, NULL, 0)
#define WAITS_FOR_EVER() qsym_act(QSYM_WAIT, 0, 0, NULL, 0)
/* A call that has no answer ends the process, so that it never reaches the host. */
#define ONLY_ANSWERED(name) (void)(qsym_function_##name.is_only_answered = 1)
#define ANSWER_CALLS() (void)(qsym_is_answering = 1)

#if defined __x86_64__ && defined __linux__

/* The descriptor becomes one end of a pair of sockets, whose other end has sent the bytes. What it was stays open. */
QSYM_HELPER void qsym_feed(int descriptor, const unsigned char *bytes, size_t count)
{
	enum { OUT_OF_THE_WAY = 512 };
	int ends[2], high[2];

	fcntl(descriptor, F_DUPFD, OUT_OF_THE_WAY);
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		qsym_fail(0, "cannot make a pair of sockets");
	for (int end = 0; end < 2; end++) {
		high[end] = fcntl(ends[end], F_DUPFD, OUT_OF_THE_WAY);
		close(ends[end]);
	}
	if (send(high[1], bytes, count, MSG_DONTWAIT) != (long)count || shutdown(high[1], SHUT_WR) || dup2(high[0], descriptor) < 0)
		qsym_fail(0, "cannot send a peer's bytes");
}

QSYM_HELPER long qsym_call(const struct qsym_function *function, const long *with)
{
	return ((long (*)(long, long, long, long, long, long))function->next)(with[0], with[1], with[2], with[3], with[4], with[5]);
}

/* Whether the call has been answered, with its result in place of its first argument. */
QSYM_HELPER __attribute__((noinline)) int qsym_answer(const struct qsym_function *function, long *arguments)
{
	long call = function->calls, result = 0;
	int is_answered = 0;

	for (const struct qsym_action *action = qsym_actions; action; action = action->next) {
		int place = action->place;

		if (action->function != function || action->call != call)
			continue;
		/* A handler is the program's own code, whose calls count. The signal is sent past them. */
		qsym_is_answering = action->kind == QSYM_RAISE;
		is_answered |= action->kind >= QSYM_RETURN;
		switch (action->kind) {
		case QSYM_RAISE: syscall(SYS_kill, syscall(SYS_getpid), action->number); break;
		case QSYM_FEED: qsym_feed(place, action->bytes, action->count); break;
		case QSYM_STORE: qsym_put((char *)arguments[place] + action->number, action->bytes, action->count); break;
		case QSYM_POINT: PUT_POINTER(arguments[place] + action->number, action->bytes); break;
		case QSYM_LIMIT: arguments[place] = action->number; break;
		case QSYM_CONFINE: arguments[place] = (long)qsym_confined((char *)arguments[place]); break;
		case QSYM_RUN: qsym_call(function, arguments); break;
		case QSYM_ERROR: ((FILE *)(action->number ? action->number : arguments[place]))->_flags |= _IO_ERR_SEEN; break;
		case QSYM_ERRNO: errno = (int)action->number; break;
		case QSYM_WAIT: exit(0);
		case QSYM_RETURN: result = action->number; break;
		case QSYM_ECHO: result = arguments[place] + action->number; break;
		case QSYM_STREAM: result = (long)fdopen(place, "r+"); break;
		}
		qsym_is_answering = 1;
	}
	if (is_answered)
		arguments[0] = result;
	else if (function->is_only_answered)
		qsym_fail(0, "the program has left its path, and calls %s", function->name);
	return is_answered;
}

extern char __executable_start[], etext[];
void *dlsym(void *, const char *);

/* Gives the function to go on to, or null. A sanitizer calls some of them before it is ready to check this code. */
__attribute__((used, no_sanitize("address", "undefined"))) static void *qsym_intercept(struct qsym_function *function, long *arguments, char *caller)
{
	if (!function->next)
		function->next = dlsym((void *)-1, function->name);
	if (!qsym_is_answering || caller < __executable_start || caller >= etext)
		return function->next;
	function->calls++;
	return qsym_answer(function, arguments) ? NULL : function->next;
}

/* Keeps every register that may hold an argument, so that one piece of code serves all prototypes. */
__asm__(".pushsection .text\nqsym_enter:\n"
	".cfi_startproc\npush %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\nmov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"
	"push %rax\npush %rax\npush %r9\npush %r8\npush %rcx\npush %rdx\npush %rsi\npush %rdi\n"
	"mov %r11, %rdi\nmov %rsp, %rsi\nmov 8(%rbp), %rdx\nsub $128, %rsp\n"
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovups %xmm\\n, 16 * \\n(%rsp)\n.endr\n"
	"call qsym_intercept\nmov %rax, %r11\n"
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovups 16 * \\n(%rsp), %xmm\\n\n.endr\n"
	"add $128, %rsp\npop %rdi\npop %rsi\npop %rdx\npop %rcx\npop %r8\npop %r9\npop %rax\n"
	"leave\n.cfi_def_cfa %rsp, 8\ntest %r11, %r11\njz 1f\njmp *%r11\n1: mov %rdi, %rax\nret\n.cfi_endproc\n.popsection");

/* Defines the library's function, so that the program's calls come here first. */
#define INTERCEPT(name) \
	extern char __interceptor_##name[] __attribute__((weak)); \
	__attribute__((used)) static struct qsym_function qsym_function_##name = {#name, __interceptor_##name, 0, 0}; \
	__asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" \
		"lea qsym_function_" #name "(%rip), %r11\njmp qsym_enter\n.popsection");

#else
#define INTERCEPT(name) _Static_assert(0, "answering " #name " needs Linux on amd64");
#endif
