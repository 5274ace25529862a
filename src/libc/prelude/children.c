/* Other processes. To its parent a child is any status and any output. The child's own code runs on a path of its own. */
#include "stream.h"

enum { FIRST_CHILD = 5000000, MOST_CHILDREN = 64 };

static int children;
static size_t running;

static _Bool cannot_start(void)
{
	if (!IS_OPEN_WORLD())
		__qsym_unmodelled("another process in a closed world");
	__qsym_answered();
	return __qsym_fails("fork", EAGAIN, ENOMEM);
}

static int start_child(void)
{
	if (children == MOST_CHILDREN)
		__qsym_unmodelled("more than 64 children");
	running |= 1ul << children;
	return FIRST_CHILD + children++;
}

/* It has exited with any status, or any signal has killed it. */
static int any_status(void)
{
	unsigned status = ASK("status", 0);

	__qsym_assume(!(status & ~0xff00) | (status - 1 < 64));
	return status;
}

/* The other process has every end of each pipe too. */
static void share_pipes(void)
{
	for (int descriptor = 0; descriptor < __qsym_descriptor_limit; descriptor++) {
		struct description *description = __qsym_descriptions[descriptor];
		struct file *file = description ? description->file : NULL;

		if (!file || file->origin || (file->type != PIPE && file->type != SOCKET))
			continue;
		if (!file->sequel)
			file->sequel = __qsym_outside_file(file->type, "pipe");
		if (ACCESS(description) != O_WRONLY && !UNREAD_IN(description))
			__qsym_fed(descriptor, file->sequel, NULL);
	}
}

int fork(void)
{
	if (cannot_start())
		return -1;
	share_pipes();
	if (!ASK("is the child", 0))
		return start_child();
	running = 0;
	return 0;
}

int vfork(void) { return fork(); }
int daemon(int keeps_directory, int keeps_streams) { return __qsym_answered(), -__qsym_fails("fork", EAGAIN); }

int wait4(int child, int *status, int options, void *usage)
{
	enum { WNOHANG = 1, USAGE_SIZE = 144 };
	size_t wanted = running & (child <= 0 ? -1 : child - (size_t)FIRST_CHILD < MOST_CHILDREN ? 1ul << (child - FIRST_CHILD) : 0);
	int index = 0;

	__qsym_answered();
	/* The caller of a library may have started a child. */
	if (!wanted && !(__qsym_is_symbolic(child) || (child > 0 && child < FIRST_CHILD)))
		return errno = ECHILD, -1;
	if (__qsym_fails("wait", EINTR, ECHILD) || (!(options & WNOHANG) && IS_INTERRUPTED()))
		return -1;
	if (options & WNOHANG && __qsym_happens(DELAY, 1))
		return 0;
	if (wanted) {
		while (!(wanted >> index & 1))
			index++;
		running ^= 1ul << index;
		child = FIRST_CHILD + index;
	}
	if (status)
		*status = any_status();
	if (usage)
		memset(usage, 0, USAGE_SIZE);
	return child;
}

int waitpid(int child, int *status, int options) { return wait4(child, status, options, NULL); }
int wait(int *status) { return waitpid(-1, status, 0); }

/* Checks strings up to a null one. */
static void pass(char *const *strings)
{
	while (strings && *strings)
		strlen(*strings++);
}

/* A program that is missing takes no bad luck. */
int execve(const char *path, char *const *arguments, char *const *variables)
{
	if (!IS_OPEN_WORLD())
		__qsym_unmodelled("another process in a closed world");
	strlen(path);
	pass(arguments);
	pass(variables);
	if (!ASK("program is missing", 0))
		__qsym_vanish(0, "runs another program");
	return __qsym_failed(), errno = ASK("program is refused", 0) ? EACCES : ENOENT, -1;
}

int execv(const char *path, char *const *arguments) { return execve(path, arguments, NULL); }
int execvp(const char *path, char *const *arguments) { return execv(path, arguments); }

static int execute_list(const char *path, va_list arguments)
{
	for (const char *argument; (argument = va_arg(arguments, char *));)
		strlen(argument);
	return execv(path, NULL);
}

#define WITH_LIST { va_list arguments; va_start(arguments, path); return execute_list(path, arguments); }
int execl(const char *path, ...) WITH_LIST
int execlp(const char *path, ...) WITH_LIST

int system(const char *command) { return !command ? 1 : (strlen(command), cannot_start()) ? -1 : any_status(); }

FILE *popen(const char *command, const char *mode)
{
	struct description *description;
	FILE *stream;

	strlen(command);
	if (*mode != 'r' && *mode != 'w')
		return errno = EINVAL, NULL;
	if (cannot_start())
		return NULL;
	description = __qsym_describe(__qsym_outside_file(PIPE, "pipe"), *mode == 'r' ? O_RDONLY : O_WRONLY);
	if (!(stream = __qsym_new_stream(__qsym_install(description, 0, 0), description->flags)))
		return NULL;
	__qsym_fed(stream->descriptor, description->file, stream);
	return stream;
}

int pclose(FILE *stream) { return __qsym_answered(), fclose(stream) == EOF ? -1 : any_status(); }
