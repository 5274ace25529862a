/* Conditions, semaphores and barriers. */
#include "sync.h"

enum { SERIAL_THREAD = -1, MOST_POSTS = 0x7fffffff };

static void enqueue(struct lock *lock, struct waiter *waiter)
{
	struct waiter **end = &lock->waiters;

	while (*end)
		end = &(*end)->next;
	*end = waiter;
}

static void wake(struct waiter **link)
{
	struct waiter *waiter = *link;

	*link = waiter->next;
	waiter->is_woken = 1;
	__qsym_rouse(waiter);
}

/* A waiter has a channel of its own, since what it waited for may be destroyed as soon as it is woken. */
static _Bool sleep_until_woken(struct waiter *waiter, int is_timed) { return __qsym_turn_after(waiter, &waiter->is_woken, 0, is_timed); }

static int destroy(struct lock *lock, size_t size)
{
	if ((lock = __qsym_used(lock, size))->waiters)
		return __qsym_misuse("a condition or a barrier is destroyed while a thread waits there"), EBUSY;
	return __qsym_destroy(lock, size);
}

int pthread_cond_init(struct lock *condition) { return __qsym_initialize(condition, CONDITION); }
int pthread_cond_destroy(struct lock *condition) { return destroy(condition, CONDITION); }
int pthread_condattr_init(int *attributes) { return *attributes = 0; }
int pthread_condattr_setclock(int *attributes) { return __qsym_use(*attributes), 0; }
int pthread_condattr_destroy(int *attributes) { return __qsym_use(*attributes), 0; }

/* Says that a thread which had been waiting here would have been woken. */
static void note_spare_signal(struct lock *condition)
{
	condition->owner++;
	__qsym_look_at(condition);
}

int pthread_cond_signal(struct lock *condition)
{
	struct waiter **link = &(condition = __qsym_used(condition, CONDITION))->waiters;
	unsigned count = 0;

	for (struct waiter *waiter = *link; waiter; waiter = waiter->next)
		count++;
	for (unsigned skipped = count > 1 ? __qsym_pick(count) : 0; skipped; skipped--)
		link = &(*link)->next;
	if (count)
		wake(link);
	else
		note_spare_signal(condition);
	return 0;
}

int pthread_cond_broadcast(struct lock *condition)
{
	for (note_spare_signal(condition = __qsym_used(condition, CONDITION)); condition->waiters;)
		wake(&condition->waiters);
	return 0;
}

/* The path on which a signal ends the wait has all that follows, if there has been one to spare. */
static int wake_spuriously(struct lock *condition, struct lock *mutex, int signals)
{
	pthread_mutex_lock(mutex);
	/* The thread that has signalled may have freed the condition since. */
	if (__qsym_is_alive(condition) && condition->history != DESTROYED && condition->owner == signals)
		return 0;
	pthread_mutex_unlock(mutex);
	__qsym_give_up();
	return pthread_mutex_lock(mutex);
}

static void leave_queue(struct lock *condition, struct waiter *waiter)
{
	__qsym_turn(condition);
	for (struct waiter **link = &condition->waiters; *link; link = &(*link)->next) {
		if (*link == waiter) {
			*link = waiter->next;
			return;
		}
	}
}

int pthread_cond_timedwait(struct lock *condition, struct lock *mutex, const long *time)
{
	struct waiter waiter = {0, NULL};
	_Bool ends_early = __qsym_ends_early(time != NULL);
	int error, signals = (condition = __qsym_used(condition, CONDITION))->owner;

	if (time)
		__qsym_use(time[0] | time[1]);
	if (!ends_early)
		enqueue(condition, &waiter);
	if ((error = pthread_mutex_unlock(mutex)))
		return leave_queue(condition, &waiter), error;
	if (ends_early && (!time || __qsym_pick(2)))
		return wake_spuriously(condition, mutex, signals);
	if (!ends_early && !sleep_until_woken(&waiter, time != NULL))
		leave_queue(condition, &waiter);
	if (waiter.is_woken)
		__qsym_progress();
	pthread_mutex_lock(mutex);
	return waiter.is_woken ? 0 : ETIMEDOUT;
}

int pthread_cond_wait(struct lock *condition, struct lock *mutex) { return pthread_cond_timedwait(condition, mutex, NULL); }

/* A semaphore is locked while its count is zero. */
static int set_count(struct lock *semaphore, unsigned count)
{
	semaphore->holders = count;
	semaphore->is_locked = 0;
	if (!count)
		semaphore->is_locked = 1;
	__qsym_progress();
	return 0;
}

static struct lock *made(struct lock *lock, size_t size)
{
	if ((lock = __qsym_usable(lock, size))->kind == UNKNOWN)
		__qsym_unmodelled("a semaphore or a barrier that is an input");
	if (lock->history == UNTOUCHED)
		__qsym_unheld("a semaphore or a barrier is used that was never initialised", lock), set_count(lock, 0);
	return lock;
}

static int count_down(struct lock *semaphore) { return __qsym_inherit(semaphore), set_count(semaphore, semaphore->holders - 1); }

int sem_init(struct lock *semaphore, int is_shared, unsigned count)
{
	if (count > MOST_POSTS)
		return errno = EINVAL, -1;
	__qsym_initialize(semaphore = __qsym_pin(semaphore), SEMAPHORE);
	return set_count(semaphore, count);
}

int sem_destroy(struct lock *semaphore) { return __qsym_destroy(__qsym_used(semaphore, SEMAPHORE), SEMAPHORE); }

int sem_timedwait(struct lock *semaphore, const long *time)
{
	semaphore = made(semaphore, SEMAPHORE);
	return __qsym_wait_while(semaphore, &semaphore->is_locked, 1, time) ? count_down(semaphore) : (errno = ETIMEDOUT, -1);
}

int sem_wait(struct lock *semaphore) { return sem_timedwait(semaphore, NULL); }

int sem_trywait(struct lock *semaphore)
{
	semaphore = __qsym_used(made(semaphore, SEMAPHORE), SEMAPHORE);
	return semaphore->is_locked ? (__qsym_look_at(semaphore), errno = EAGAIN, -1) : count_down(semaphore);
}

int sem_post(struct lock *semaphore)
{
	if ((semaphore = __qsym_used(made(semaphore, SEMAPHORE), SEMAPHORE))->holders == MOST_POSTS)
		return errno = EOVERFLOW, -1;
	__qsym_publish(semaphore);
	return set_count(semaphore, semaphore->holders + 1);
}

int sem_getvalue(struct lock *semaphore, int *count)
{
	__qsym_look_at(semaphore = __qsym_used(made(semaphore, SEMAPHORE), SEMAPHORE));
	__qsym_touch(count, sizeof *count);
	return *count = semaphore->holders, 0;
}

int pthread_barrier_init(struct lock *barrier, const void *attributes, unsigned count)
{
	if (!count)
		return EINVAL;
	__qsym_initialize(barrier = __qsym_pin(barrier), BARRIER);
	return barrier->holders = count, 0;
}

int pthread_barrier_destroy(struct lock *barrier) { return destroy(barrier, BARRIER); }

int pthread_barrier_wait(struct lock *barrier)
{
	struct waiter waiter = {0, NULL};

	barrier = __qsym_used(made(barrier, BARRIER), BARRIER);
	__qsym_progress();
	if (++barrier->owner < barrier->holders) {
		__qsym_publish(barrier);
		enqueue(barrier, &waiter);
		sleep_until_woken(&waiter, 0);
		__qsym_inherit(&waiter);
		return 0;
	}
	__qsym_inherit(barrier);
	for (barrier->owner = 0; barrier->waiters; wake(&barrier->waiters))
		__qsym_publish(barrier->waiters);
	return SERIAL_THREAD;
}
