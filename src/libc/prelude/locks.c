/* Mutexes, spin locks and read-write locks. */
#include "sync.h"

static struct lock *undestroyed(struct lock *lock)
{
	if (lock->history == DESTROYED)
		__qsym_misuse("a lock or a condition is used after it was destroyed");
	return lock;
}

struct lock *__qsym_usable(struct lock *lock, size_t size)
{
	char copy[READ_WRITE_LOCK];

	__qsym_assuming("no thread runs but those that the entry starts");
	memcpy(copy, lock = __qsym_pin(lock), size);
	if (__qsym_is_input(lock) && (__qsym_is_symbolic(lock->history) || lock->history - USED > DESTROYED - USED))
		*lock = (struct lock){.history = USED, .may_be_held = 1, .kind = UNKNOWN, .waiters = NULL};
	return undestroyed(lock);
}

struct lock *__qsym_used(struct lock *lock, size_t size) { return __qsym_turn(lock = __qsym_usable(lock, size)), undestroyed(lock); }

int __qsym_initialize(struct lock *lock, size_t size)
{
	__qsym_turn(lock = __qsym_pin(lock));
	memset(lock, 0, size);
	__qsym_touch(lock, size);
	lock->history = USED;
	return 0;
}

int __qsym_destroy(struct lock *lock, size_t size)
{
	__qsym_touch(lock, size);
	lock->history = DESTROYED;
	return 0;
}

static int destroy_unheld(struct lock *lock, size_t size)
{
	if (lock->is_locked || lock->holders)
		return __qsym_misuse("a lock is destroyed while it is held"), EBUSY;
	return __qsym_destroy(lock, size);
}

_Bool __qsym_wait_while(struct lock *lock, const int *word, int value, const long *time)
{
	if (time)
		__qsym_use(time[0] | time[1]);
	/* A limit that has passed already leaves one try. */
	if (time && __qsym_ends_early(1))
		__qsym_turn(lock);
	else
		__qsym_turn_after(lock, word, value, time != NULL);
	undestroyed(lock);
	return *word != value || (__qsym_look_at(lock), 0);
}

static int busy(struct lock *lock) { return __qsym_look_at(lock), EBUSY; }
static _Bool is_own(const struct lock *lock) { return lock->is_locked && lock->owner == __qsym_thread(); }

/* This is a fault unless the entry's caller may have taken the lock. */
static void release_unheld(struct lock *lock)
{
	if (lock->may_be_held)
		lock->may_be_held = 0;
	else if (lock->history == UNTOUCHED)
		__qsym_unheld("a lock is released that is not held", lock);
	else
		__qsym_misuse(lock->is_locked || lock->holders ? "a lock is released that another thread holds" : "a lock is released that is not held");
}

static int use_attributes(const int *attributes) { return __qsym_use(*attributes), 0; }

int pthread_mutex_init(struct lock *mutex, const int *attributes)
{
	__qsym_initialize(mutex = __qsym_pin(mutex), MUTEX);
	if (attributes)
		use_attributes(attributes), mutex->kind = *attributes;
	return 0;
}

static int take(struct lock *lock)
{
	lock->is_locked = 1;
	lock->history = USED;
	lock->owner = __qsym_thread();
	__qsym_hold(lock, 1);
	__qsym_inherit(lock);
	return 0;
}

static int take_mutex(struct lock *mutex) { return mutex->holders += mutex->kind == RECURSIVE, take(mutex); }

int pthread_mutex_timedlock(struct lock *mutex, const long *time)
{
	if (!is_own(mutex = __qsym_usable(mutex, MUTEX)))
		return __qsym_wait_while(mutex, &mutex->is_locked, 1, time) ? take_mutex(mutex) : ETIMEDOUT;
	if (mutex->kind == RECURSIVE)
		return take_mutex(mutex);
	if (mutex->kind == UNKNOWN)
		__qsym_unmodelled("a second lock of a mutex that is an input, and so may be recursive,");
	if (mutex->kind != CHECKED && !time)
		__qsym_deadlock("a mutex is locked by the thread that already holds it");
	return mutex->kind == CHECKED ? EDEADLK : ETIMEDOUT;
}

int pthread_mutex_lock(struct lock *mutex) { return pthread_mutex_timedlock(mutex, NULL); }

int pthread_mutex_trylock(struct lock *mutex)
{
	mutex = __qsym_used(mutex, MUTEX);
	return mutex->is_locked && !(mutex->kind == RECURSIVE && is_own(mutex)) ? busy(mutex) : take_mutex(mutex);
}

int pthread_mutex_destroy(struct lock *mutex)
{
	mutex = __qsym_used(mutex, MUTEX);
	return mutex->is_locked && mutex->kind == CHECKED ? EBUSY : destroy_unheld(mutex, MUTEX);
}

int pthread_mutex_unlock(struct lock *mutex)
{
	if (!is_own(mutex = __qsym_used(mutex, MUTEX))) {
		/* POSIX defines the error of these two kinds. */
		if (mutex->kind == RECURSIVE || mutex->kind == CHECKED)
			return EPERM;
		release_unheld(mutex);
	}
	mutex->is_locked = 0;
	if (mutex->kind == RECURSIVE && --mutex->holders)
		mutex->is_locked = 1;
	__qsym_hold(mutex, 0);
	__qsym_publish(mutex);
	return 0;
}

int pthread_mutexattr_init(int *attributes) { return *attributes = NORMAL; }
int pthread_mutexattr_gettype(const int *attributes, int *kind) { return *kind = *attributes, use_attributes(attributes); }
int pthread_mutexattr_destroy(int *attributes) { return use_attributes(attributes); }

int pthread_mutexattr_settype(int *attributes, unsigned kind)
{
	use_attributes(attributes);
	return kind > ADAPTIVE ? EINVAL : (*attributes = kind, 0);
}

static int take_spin_lock(int *lock) { return *lock = 1, __qsym_hold(lock, 1), __qsym_inherit(lock), 0; }

int pthread_spin_init(int *lock) { return __qsym_turn(lock = __qsym_pin(lock)), __qsym_touch(lock, sizeof *lock), *lock = 0; }
int pthread_spin_destroy(int *lock) { return pthread_spin_init(lock); }
int pthread_spin_lock(int *lock) { return lock = __qsym_pin(lock), __qsym_turn_after(lock, lock, 1, 0), take_spin_lock(lock); }
int pthread_spin_trylock(int *lock) { return __qsym_turn(lock = __qsym_pin(lock)), *lock ? (__qsym_look_at(lock), EBUSY) : take_spin_lock(lock); }

int pthread_spin_unlock(int *lock)
{
	__qsym_turn(lock = __qsym_pin(lock));
	if (!__qsym_hold(lock, 0) || !*lock)
		__qsym_misuse("a lock is released that is not held");
	__qsym_publish(lock);
	return *lock = 0;
}

int pthread_rwlock_init(struct lock *lock) { return __qsym_initialize(lock, READ_WRITE_LOCK); }
int pthread_rwlock_destroy(struct lock *lock) { return destroy_unheld(__qsym_used(lock, READ_WRITE_LOCK), READ_WRITE_LOCK); }

static int take_to_read(struct lock *lock)
{
	lock->history = USED;
	lock->holders++;
	lock->is_taken = 1;
	__qsym_hold(lock, 1);
	__qsym_inherit(lock);
	return 0;
}

/* Readers publish apart, since one is not ordered after another. */
static int take_to_write(struct lock *lock) { return lock->is_taken = 1, __qsym_inherit(&lock->holders), take(lock); }

int pthread_rwlock_tryrdlock(struct lock *lock) { return (lock = __qsym_used(lock, READ_WRITE_LOCK))->is_locked ? busy(lock) : take_to_read(lock); }
int pthread_rwlock_trywrlock(struct lock *lock) { return (lock = __qsym_used(lock, READ_WRITE_LOCK))->is_taken ? busy(lock) : take_to_write(lock); }

int pthread_rwlock_timedrdlock(struct lock *lock, const long *time)
{
	if (is_own(lock = __qsym_usable(lock, READ_WRITE_LOCK)))
		return EDEADLK;
	return __qsym_wait_while(lock, &lock->is_locked, 1, time) ? take_to_read(lock) : ETIMEDOUT;
}

int pthread_rwlock_timedwrlock(struct lock *lock, const long *time)
{
	if (is_own(lock = __qsym_usable(lock, READ_WRITE_LOCK)))
		return EDEADLK;
	return __qsym_wait_while(lock, &lock->is_taken, 1, time) ? take_to_write(lock) : ETIMEDOUT;
}

int pthread_rwlock_rdlock(struct lock *lock) { return pthread_rwlock_timedrdlock(lock, NULL); }
int pthread_rwlock_wrlock(struct lock *lock) { return pthread_rwlock_timedwrlock(lock, NULL); }

int pthread_rwlock_unlock(struct lock *lock)
{
	_Bool was_held = __qsym_hold(lock = __qsym_used(lock, READ_WRITE_LOCK), 0);

	if (!was_held || !lock->is_taken)
		return release_unheld(lock), 0;
	__qsym_publish(lock->is_locked ? (void *)lock : &lock->holders);
	if (lock->is_locked)
		lock->is_locked = 0;
	else
		lock->holders--;
	if (!lock->holders)
		lock->is_taken = 0;
	return 0;
}
