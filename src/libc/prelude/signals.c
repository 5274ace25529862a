/* Handlers are remembered and never called. */
#include "prelude.h"

enum { SIGKILL = 9, SIGSTOP = 19, LAST_SIGNAL = 64 };

/* Only the first word of a set is used. */
typedef unsigned long set[16];

static struct action {
	void *handler;
	set mask;
	int flags;
	void *restorer;
} actions[LAST_SIGNAL + 1];

/* glibc keeps two for its threads. */
#define USABLE (~(3ul << 31))

static unsigned long bit(unsigned number) { return number - 1 < LAST_SIGNAL ? 1ul << (number - 1) : 0; }
static int invalid(void) { return errno = EINVAL, -1; }

int sigaction(int number, const struct action *new, struct action *old)
{
	struct action earlier;

	__qsym_assuming("no signal is delivered");
	if (!(bit(number) & USABLE) || (new && (number == SIGKILL || number == SIGSTOP)))
		return invalid();
	earlier = actions[number];
	if (new) {
		actions[number] = *new;
		__qsym_use((size_t)new->handler);
		__qsym_use(*new->mask);
		__qsym_use(new->flags);
	}
	if (old)
		*old = earlier;
	return 0;
}

void *signal(int number, void *handler)
{
	struct action action = {handler};

	return sigaction(number, &action, &action) == 0 ? action.handler : (void *)-1;
}

void *__sysv_signal(int number, void *handler) { return signal(number, handler); }

int sigemptyset(set signals) { return memset(signals, 0, sizeof(set)), 0; }
int sigfillset(set signals) { return sigemptyset(signals), *signals = USABLE, 0; }
int sigaddset(set signals, int number) { return bit(number) & USABLE ? *signals |= bit(number), 0 : invalid(); }
int sigdelset(set signals, int number) { return bit(number) & USABLE ? *signals &= ~bit(number), 0 : invalid(); }
int sigismember(const set signals, int number) { return bit(number) ? (*signals & bit(number)) != 0 : invalid(); }
