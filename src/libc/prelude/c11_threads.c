/* C11's `threads.h`, whose types are those of POSIX in glibc. */
#include "sync.h"

enum { SUCCESS, BUSY, ERROR, NO_MEMORY, TIMED_OUT };
enum { MTX_RECURSIVE = 1 };

int __qsym_create(void *made, const int *attributes, void *function, void *argument, int gives_int);
void *pthread_self(void), *pthread_getspecific(unsigned);
_Noreturn void pthread_exit(void *);
int pthread_join(void *, void **), pthread_detach(void *), pthread_once(int *, void (*)(void));
int pthread_key_create(unsigned *, void (*)(void *)), pthread_key_delete(unsigned), pthread_setspecific(unsigned, void *);
int pthread_mutex_init(struct lock *, const int *), pthread_mutex_destroy(struct lock *);
int pthread_mutex_trylock(struct lock *), pthread_mutex_timedlock(struct lock *, const long *);
int pthread_cond_init(struct lock *), pthread_cond_destroy(struct lock *), pthread_cond_signal(struct lock *), pthread_cond_broadcast(struct lock *);
int pthread_cond_timedwait(struct lock *, struct lock *, const long *), nanosleep(const long *, long *);

static int status(int error) { return !error ? SUCCESS : error == EBUSY ? BUSY : error == ETIMEDOUT ? TIMED_OUT : ERROR; }

int thrd_create(void *made, void *function, void *argument) { return status(__qsym_create(made, NULL, function, argument, 1)); }
_Noreturn void thrd_exit(int result) { pthread_exit((void *)(long)result); }
int thrd_detach(void *thread) { return status(pthread_detach(thread)); }
void *thrd_current(void) { return pthread_self(); }
int thrd_equal(void *a, void *b) { return a == b; }
void thrd_yield(void) {}
int thrd_sleep(const long *time, long *left) { return !nanosleep(time, left) ? 0 : errno == EINTR ? -1 : -2; }

int thrd_join(void *thread, int *result)
{
	void *given;
	int error = pthread_join(thread, &given);

	if (!error && result)
		*result = (long)given, __qsym_touch(result, sizeof *result);
	return status(error);
}

void call_once(int *state, void (*function)(void)) { pthread_once(state, function); }
int tss_create(unsigned *key, void (*destructor)(void *)) { return status(pthread_key_create(key, destructor)); }
void tss_delete(unsigned key) { pthread_key_delete(key); }
void *tss_get(unsigned key) { return pthread_getspecific(key); }
int tss_set(unsigned key, void *value) { return status(pthread_setspecific(key, value)); }

int mtx_init(struct lock *mutex, int kind) { return pthread_mutex_init(mutex, &(int){kind & MTX_RECURSIVE ? RECURSIVE : NORMAL}); }
void mtx_destroy(struct lock *mutex) { pthread_mutex_destroy(mutex); }
int mtx_lock(struct lock *mutex) { return status(pthread_mutex_lock(mutex)); }
int mtx_trylock(struct lock *mutex) { return status(pthread_mutex_trylock(mutex)); }
int mtx_timedlock(struct lock *mutex, const long *time) { return status(pthread_mutex_timedlock(mutex, time)); }
int mtx_unlock(struct lock *mutex) { return status(pthread_mutex_unlock(mutex)); }

int cnd_init(struct lock *condition) { return pthread_cond_init(condition); }
void cnd_destroy(struct lock *condition) { pthread_cond_destroy(condition); }
int cnd_signal(struct lock *condition) { return pthread_cond_signal(condition); }
int cnd_broadcast(struct lock *condition) { return pthread_cond_broadcast(condition); }
int cnd_timedwait(struct lock *condition, struct lock *mutex, const long *time) { return status(pthread_cond_timedwait(condition, mutex, time)); }
int cnd_wait(struct lock *condition, struct lock *mutex) { return cnd_timedwait(condition, mutex, NULL); }
