/* Locks for a program with one thread. Each call checks that its lock is live memory. */
#include "prelude.h"

enum { MUTEX = 40, CONDITION = 48, READ_WRITE_LOCK = 56, ATTRIBUTES = 4 };

static int use(const void *lock, size_t size)
{
	char copy[READ_WRITE_LOCK];

	__qsym_assuming("there is one thread, and it never waits for a lock");
	memcpy(copy, lock, size);
	return 0;
}

static int clear(void *lock, size_t size) { return memset(lock, 0, size), 0; }

/* As glibc lays it out, since its header has the initializers. */
struct mutex {
	int is_locked;
	unsigned depth;
	int owner, users, kind;
};

enum { NORMAL, RECURSIVE, CHECKED, ADAPTIVE };

/* One that is part of an input is taken to be a free one of the usual kind. */
static int kind_of(struct mutex *mutex)
{
	use(mutex, MUTEX);
	if (__qsym_is_symbolic(mutex->kind))
		*mutex = (struct mutex){0};
	return mutex->kind;
}

int pthread_mutex_init(struct mutex *mutex, const int *attributes)
{
	clear(mutex, MUTEX);
	mutex->kind = attributes ? *attributes : NORMAL;
	return 0;
}

static int take(struct mutex *mutex)
{
	mutex->is_locked = 1;
	mutex->depth += mutex->kind == RECURSIVE;
	return 0;
}

int pthread_mutex_lock(struct mutex *mutex) { return kind_of(mutex) == CHECKED && mutex->is_locked ? EDEADLK : take(mutex); }
int pthread_mutex_trylock(struct mutex *mutex) { return kind_of(mutex) != RECURSIVE && mutex->is_locked ? EBUSY : take(mutex); }
int pthread_mutex_destroy(struct mutex *mutex) { return kind_of(mutex), mutex->is_locked ? EBUSY : 0; }

int pthread_mutex_unlock(struct mutex *mutex)
{
	int kind = kind_of(mutex);

	if ((kind == RECURSIVE || kind == CHECKED) && !mutex->is_locked)
		return EPERM;
	mutex->is_locked = kind == RECURSIVE && --mutex->depth;
	return 0;
}

int pthread_mutexattr_init(void *attributes) { return clear(attributes, ATTRIBUTES); }
int pthread_mutexattr_settype(int *attributes, unsigned kind) { return kind > ADAPTIVE ? EINVAL : (*attributes = kind, 0); }
int pthread_mutexattr_gettype(const int *attributes, int *kind) { return *kind = *attributes, 0; }
int pthread_mutexattr_destroy(void *attributes) { return use(attributes, ATTRIBUTES); }
int pthread_cond_init(void *condition) { return clear(condition, CONDITION); }
int pthread_cond_signal(void *condition) { return use(condition, CONDITION); }
int pthread_cond_broadcast(void *condition) { return use(condition, CONDITION); }
int pthread_cond_destroy(void *condition) { return use(condition, CONDITION); }
int pthread_rwlock_init(void *lock) { return clear(lock, READ_WRITE_LOCK); }
int pthread_rwlock_rdlock(void *lock) { return use(lock, READ_WRITE_LOCK); }
int pthread_rwlock_wrlock(void *lock) { return use(lock, READ_WRITE_LOCK); }
int pthread_rwlock_unlock(void *lock) { return use(lock, READ_WRITE_LOCK); }
int pthread_rwlock_destroy(void *lock) { return use(lock, READ_WRITE_LOCK); }
