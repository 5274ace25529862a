/* Locks for a program with one thread. Each call only checks that its lock is live memory. */
#include "prelude.h"

enum { MUTEX = 40, READ_WRITE_LOCK = 56, ATTRIBUTES = 4 };

static int use(const void *lock, size_t size)
{
	char copy[READ_WRITE_LOCK];

	__qsym_assuming("there is one thread, and it never waits for a lock");
	memcpy(copy, lock, size);
	return 0;
}

static int clear(void *lock, size_t size) { return memset(lock, 0, size), 0; }

int pthread_mutex_init(void *lock) { return clear(lock, MUTEX); }
int pthread_mutex_lock(void *lock) { return use(lock, MUTEX); }
int pthread_mutex_unlock(void *lock) { return use(lock, MUTEX); }
int pthread_mutex_destroy(void *lock) { return use(lock, MUTEX); }
int pthread_mutexattr_init(void *attributes) { return clear(attributes, ATTRIBUTES); }
int pthread_mutexattr_settype(void *attributes) { return use(attributes, ATTRIBUTES); }
int pthread_mutexattr_destroy(void *attributes) { return use(attributes, ATTRIBUTES); }
int pthread_rwlock_init(void *lock) { return clear(lock, READ_WRITE_LOCK); }
int pthread_rwlock_rdlock(void *lock) { return use(lock, READ_WRITE_LOCK); }
int pthread_rwlock_wrlock(void *lock) { return use(lock, READ_WRITE_LOCK); }
int pthread_rwlock_unlock(void *lock) { return use(lock, READ_WRITE_LOCK); }
int pthread_rwlock_destroy(void *lock) { return use(lock, READ_WRITE_LOCK); }

int pthread_once(int *is_done, void (*function)(void))
{
	if (!*is_done) {
		*is_done = 1;
		function();
	}
	return 0;
}
