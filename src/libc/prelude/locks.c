/* Locks for a program with one thread, in which a lock that is not free now never will be. */
#include "prelude.h"

enum { MUTEX = 40, CONDITION = 48, READ_WRITE_LOCK = 56 };
enum { NORMAL, RECURSIVE, CHECKED, ADAPTIVE, UNKNOWN };
/* What the program has done to a lock. The header's initializers leave zero. */
enum { UNTOUCHED, USED = 0x55534544, DESTROYED };

/* Each kind starts so. A mutex has its kind where glibc does, since its header has the initializers. */
struct lock {
	int is_locked;
	/* The times that a recursive mutex is locked, or the readers of a read-write lock. */
	unsigned holders;
	unsigned history;
	/* Whether it comes from the entry's caller, who may hold it. */
	int may_be_held;
	int kind;
};

/* Checks all that any call needs of its lock. */
static struct lock *usable(struct lock *lock, size_t size)
{
	char copy[READ_WRITE_LOCK];

	__qsym_assuming("there is one thread");
	memcpy(copy, lock, size);
	if (__qsym_is_input(lock) && (__qsym_is_symbolic(lock->history) || lock->history - USED > DESTROYED - USED))
		*lock = (struct lock){.history = USED, .may_be_held = 1, .kind = UNKNOWN};
	if (lock->history == DESTROYED)
		__qsym_misuse("a lock or a condition is used after it was destroyed");
	return lock;
}

static int initialize(struct lock *lock, size_t size)
{
	memset(lock, 0, size);
	lock->history = USED;
	return 0;
}

static int destroy(struct lock *lock)
{
	if (lock->is_locked || lock->holders)
		return __qsym_misuse("a lock is destroyed while it is held"), EBUSY;
	lock->history = DESTROYED;
	return 0;
}

/* This is a fault unless the entry's caller may have taken the lock. */
static void release_unheld(struct lock *lock)
{
	if (lock->may_be_held)
		lock->may_be_held = 0;
	else if (lock->history == UNTOUCHED)
		__qsym_unheld("a lock is released that is not held", lock);
	else
		__qsym_misuse("a lock is released that is not held");
}

static int use_attributes(const int *attributes) { return __qsym_use(*attributes), 0; }

int pthread_mutex_init(struct lock *mutex, const int *attributes)
{
	initialize(mutex, MUTEX);
	if (attributes)
		use_attributes(attributes), mutex->kind = *attributes;
	return 0;
}

static int take(struct lock *mutex)
{
	mutex->is_locked = 1;
	mutex->history = USED;
	mutex->holders += mutex->kind == RECURSIVE;
	return 0;
}

int pthread_mutex_lock(struct lock *mutex)
{
	if (!usable(mutex, MUTEX)->is_locked || mutex->kind == RECURSIVE)
		return take(mutex);
	if (mutex->kind == UNKNOWN)
		__qsym_unmodelled("a second lock of a mutex that is an input, and so may be recursive,");
	if (mutex->kind != CHECKED)
		__qsym_deadlock("a mutex is locked by the thread that already holds it");
	return EDEADLK;
}

int pthread_mutex_trylock(struct lock *mutex) { return usable(mutex, MUTEX)->is_locked && mutex->kind != RECURSIVE ? EBUSY : take(mutex); }
int pthread_mutex_destroy(struct lock *mutex) { return usable(mutex, MUTEX)->is_locked && mutex->kind == CHECKED ? EBUSY : destroy(mutex); }

int pthread_mutex_unlock(struct lock *mutex)
{
	if (usable(mutex, MUTEX)->is_locked)
		return mutex->is_locked = mutex->kind == RECURSIVE && --mutex->holders, 0;
	/* POSIX defines the error of these two kinds. */
	if (mutex->kind == RECURSIVE || mutex->kind == CHECKED)
		return EPERM;
	release_unheld(mutex);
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

int pthread_cond_init(struct lock *condition) { return initialize(condition, CONDITION); }
int pthread_cond_signal(struct lock *condition) { return usable(condition, CONDITION), 0; }
int pthread_cond_broadcast(struct lock *condition) { return pthread_cond_signal(condition); }
int pthread_cond_destroy(struct lock *condition) { return destroy(usable(condition, CONDITION)); }

int pthread_rwlock_init(struct lock *lock) { return initialize(lock, READ_WRITE_LOCK); }
int pthread_rwlock_destroy(struct lock *lock) { return destroy(usable(lock, READ_WRITE_LOCK)); }

int pthread_rwlock_tryrdlock(struct lock *lock)
{
	if (usable(lock, READ_WRITE_LOCK)->is_locked)
		return EBUSY;
	lock->history = USED;
	lock->holders++;
	return 0;
}

int pthread_rwlock_trywrlock(struct lock *lock)
{
	if (usable(lock, READ_WRITE_LOCK)->is_locked || lock->holders)
		return EBUSY;
	lock->history = USED;
	lock->is_locked = 1;
	return 0;
}

static int wait_if_busy(int error)
{
	if (error)
		__qsym_deadlock("a read-write lock is wanted by the thread that already holds it");
	return 0;
}

int pthread_rwlock_rdlock(struct lock *lock) { return wait_if_busy(pthread_rwlock_tryrdlock(lock)); }
int pthread_rwlock_wrlock(struct lock *lock) { return wait_if_busy(pthread_rwlock_trywrlock(lock)); }

int pthread_rwlock_unlock(struct lock *lock)
{
	if (usable(lock, READ_WRITE_LOCK)->is_locked)
		lock->is_locked = 0;
	else if (lock->holders)
		lock->holders--;
	else
		release_unheld(lock);
	return 0;
}
