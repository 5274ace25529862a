/* Signals. One that has a handler may come from outside whenever the program waits. */
#include "outside.h"

enum { SIGABRT = 6, SIGKILL = 9, SIGALRM = 14, SIGCHLD = 17, SIGSTOP = 19, LAST_SIGNAL = 64 };
enum { SA_SIGINFO = 4, SA_RESTART = 0x10000000, SA_NODEFER = 0x40000000, SA_RESETHAND = 0x80000000 };

#define IGNORE ((void *)1)

/* Only the first word of a set is used. */
typedef unsigned long set[16];

static struct action {
	void (*handler)(int, void *, void *);
	set mask;
	unsigned flags;
	void *restorer;
} actions[LAST_SIGNAL + 1];

static unsigned long handled, blocked, pending;

/* glibc keeps two for its threads. */
#define USABLE (~(3ul << 31))
#define BIT(number) (1ul << ((number) - 1))
/* Only the program's own instructions and calls raise these. */
#define SYNCHRONOUS (BIT(4) | BIT(5) | BIT(SIGABRT) | BIT(7) | BIT(8) | BIT(11) | BIT(13) | BIT(31))
/* These do nothing by default, or only stop the process for a while. */
#define HARMLESS (0x7ful << (SIGCHLD - 1) | BIT(28))

void abort(void);
int getpid(void);

static unsigned long bit(unsigned number) { return number - 1 < LAST_SIGNAL ? BIT(number) : 0; }
static int invalid(void) { return errno = EINVAL, -1; }

static void deliver_pending(void);

static void deliver(int number)
{
	struct action action = actions[number];
	unsigned long was_blocked = blocked;
	int information[32] = {number};

	if ((void *)action.handler == IGNORE || (!action.handler && BIT(number) & HARMLESS))
		return;
	if (!action.handler)
		number == SIGABRT ? abort() : __qsym_vanish(128 + number, "is killed by a signal");
	if (action.flags & SA_RESETHAND) {
		actions[number].handler = NULL;
		handled &= ~BIT(number);
	}
	blocked |= *action.mask | (action.flags & SA_NODEFER ? 0 : BIT(number));
	action.handler(number, information, information);
	blocked = was_blocked;
	if (pending & ~blocked)
		deliver_pending();
}

static void deliver_pending(void)
{
	for (int number = 1; pending & ~blocked; number = number % LAST_SIGNAL + 1)
		if (pending & ~blocked & BIT(number))
			pending ^= BIT(number), deliver(number);
}

int raise(int number)
{
	if (number && !bit(number))
		return invalid();
	if (bit(number = __qsym_each(number)) & blocked)
		pending |= BIT(number);
	else if (number)
		deliver(number);
	return 0;
}

static enum interruption interrupt(void)
{
	unsigned long possible = handled & ~blocked & ~SYNCHRONOUS;
	int number = possible ? __qsym_happens(SIGNAL, LAST_SIGNAL) : 0;
	_Bool restarts;

	if (!number)
		return UNINTERRUPTED;
	__qsym_assume(possible >> (number - 1) & 1);
	__qsym_signalled(number = __qsym_each(number));
	restarts = actions[number].flags & SA_RESTART;
	deliver(number);
	return restarts ? RESTARTED : INTERRUPTED;
}

int sigaction(int number, const struct action *new, struct action *old)
{
	struct action earlier;

	if (!(bit(number) & USABLE) || (new && (number == SIGKILL || number == SIGSTOP)))
		return invalid();
	earlier = actions[number = __qsym_each(number)];
	if (new) {
		actions[number] = *new;
		__qsym_use(*new->mask);
		__qsym_use(new->flags);
		handled = new->handler && (void *)new->handler != IGNORE ? handled | BIT(number) : handled & ~BIT(number);
		if (handled)
			__qsym_interrupt = interrupt;
	}
	if (old)
		*old = earlier;
	return 0;
}

static void *set_handler(int number, void *handler, unsigned flags)
{
	struct action action = {handler, .flags = flags};

	return sigaction(number, &action, &action) == 0 ? (void *)action.handler : (void *)-1;
}

void *signal(int number, void *handler) { return set_handler(number, handler, SA_RESTART); }
void *__sysv_signal(int number, void *handler) { return set_handler(number, handler, SA_RESETHAND | SA_NODEFER); }

int sigprocmask(unsigned how, const set new, set old)
{
	enum { BLOCK, UNBLOCK, SET };
	unsigned long earlier = blocked;

	if (new && how > SET)
		return invalid();
	if (new)
		blocked = (how == BLOCK ? blocked | *new : how == UNBLOCK ? blocked & ~*new : *new) & ~(BIT(SIGKILL) | BIT(SIGSTOP));
	if (old)
		*old = earlier;
	deliver_pending();
	return 0;
}

int pthread_sigmask(unsigned how, const set new, set old) { return sigprocmask(how, new, old) ? EINVAL : 0; }
int sigpending(set signals) { return *signals = pending, 0; }

int kill(int process, int number)
{
	if (number && !bit(number))
		return invalid();
	/* A program that sends the signal it is told to does not choose to abort. */
	if (__qsym_is_certain(process == getpid()) && number == SIGABRT && !actions[SIGABRT].handler)
		__qsym_vanish(128 + SIGABRT, "is killed by a signal");
	if (__qsym_is_certain(process == getpid()))
		return __qsym_signalled(number = __qsym_each(number)), raise(number);
	/* A process that has ended takes no bad luck. */
	return ASK("process is gone", !IS_OPEN_WORLD()) ? (__qsym_failed(), errno = ESRCH, -1) : -__qsym_fails("kill", EPERM);
}

int killpg(int group, int number) { return kill(-group, number); }

/* The seconds until the alarm, or zero. clocks.c counts them down. */
unsigned __qsym_alarm;

unsigned alarm(unsigned seconds)
{
	unsigned left = __qsym_alarm;

	__qsym_answered();
	__qsym_alarm = seconds;
	return left;
}

int pause(void)
{
	__qsym_answered();
	if (INTERRUPTION() == UNINTERRUPTED) {
		if (!__qsym_alarm)
			__qsym_wait_for_ever();
		__qsym_pass_time(__qsym_alarm, 0);
	}
	return errno = EINTR, -1;
}

int sigsuspend(const set mask)
{
	unsigned long was_blocked = blocked;

	blocked = *mask;
	pending & ~blocked ? deliver_pending() : (void)pause();
	blocked = was_blocked;
	return errno = EINTR, -1;
}

int sigemptyset(set signals) { return memset(signals, 0, sizeof(set)), 0; }
int sigfillset(set signals) { return sigemptyset(signals), *signals = USABLE, 0; }
int sigaddset(set signals, int number) { return bit(number) & USABLE ? *signals |= bit(number), 0 : invalid(); }
int sigdelset(set signals, int number) { return bit(number) & USABLE ? *signals &= ~bit(number), 0 : invalid(); }
int sigismember(const set signals, int number) { return bit(number) ? (*signals & bit(number)) != 0 : invalid(); }

char *strsignal(unsigned number)
{
	static const char names[][26] = {
		"Hangup", "Interrupt", "Quit", "Illegal instruction", "Trace/breakpoint trap", "Aborted", "Bus error",
		"Floating point exception", "Killed", "User defined signal 1", "Segmentation fault", "User defined signal 2", "Broken pipe",
		"Alarm clock", "Terminated", "Stack fault", "Child exited", "Continued", "Stopped (signal)", "Stopped",
		"Stopped (tty input)", "Stopped (tty output)", "Urgent I/O condition", "CPU time limit exceeded", "File size limit exceeded",
		"Virtual timer expired", "Profiling timer expired", "Window changed", "I/O possible", "Power failure", "Bad system call",
	};
	enum { FIRST_REAL_TIME = 34 };
	static char other[32];

	if (number - 1 < COUNT(names))
		return (char *)names[__qsym_each(number) - 1];
	if (number - FIRST_REAL_TIME <= LAST_SIGNAL - FIRST_REAL_TIME)
		return snprintf(other, sizeof other, "Real-time signal %d", number - FIRST_REAL_TIME), other;
	return snprintf(other, sizeof other, "Unknown signal %d", number), other;
}
