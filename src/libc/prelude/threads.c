/* Threads, and what a library keeps for each. */
#include "sync.h"

enum { MOST_KEYS = 1024, DESTRUCTOR_ROUNDS = 4, ATTRIBUTES = 36 };
enum state { JOINABLE, DETACHED, JOINED };

struct thread {
	int is_running;
	enum state state;
	void *result;
};

/* Calls `run` on a new thread, with the other arguments. */
void __qsym_spawn(void (*run)(struct thread *, void *, void *, int), struct thread *, void *function, void *argument, int gives_int);
_Noreturn void __qsym_end_thread(void);

static struct thread first = {.is_running = 1};
static _Thread_local struct thread *self = &first;

/* A key that is made again has a new generation, in which no thread has a value yet. */
static struct key {
	unsigned generation;
	_Bool is_taken;
	void (*destructor)(void *);
} keys[MOST_KEYS];
static unsigned keys_made;
static _Thread_local struct {
	unsigned generation;
	void *value;
} values[MOST_KEYS];

int pthread_key_create(unsigned *made, void (*destructor)(void *))
{
	__qsym_turn(keys);
	for (unsigned key = 0; key < MOST_KEYS; key++) {
		if (!keys[key].is_taken) {
			keys[key] = (struct key){keys[key].generation + 1, 1, destructor};
			keys_made = MOST(keys_made, key + 1);
			__qsym_touch(made, sizeof *made);
			return *made = key, 0;
		}
	}
	return EAGAIN;
}

static _Bool is_key(unsigned key) { return key < MOST_KEYS && keys[key].is_taken; }

int pthread_key_delete(unsigned key) { return __qsym_turn(keys), is_key(key) ? (keys[key].is_taken = 0, values[key].value = NULL, 0) : EINVAL; }
void *pthread_getspecific(unsigned key) { return is_key(key) && values[key].generation == keys[key].generation ? values[key].value : NULL; }

int pthread_setspecific(unsigned key, void *value)
{
	if (!is_key(key))
		return EINVAL;
	__qsym_progress();
	values[key].generation = keys[key].generation;
	values[key].value = value;
	return 0;
}

/* It is an address natively too. */
void *pthread_self(void) { return self; }
int pthread_equal(void *a, void *b) { return a == b; }

int pthread_once(int *state, void (*function)(void))
{
	enum { NOT_BEGUN, RUNNING, DONE };

	if (!__qsym_is_input(state = __qsym_pin(state))) {
		if (*state == RUNNING && __qsym_hold(state, 0))
			__qsym_deadlock("`pthread_once` is called again by the function that it is running");
		__qsym_turn_after(state, state, RUNNING, 0);
	}
	if (*state == NOT_BEGUN) {
		*state = RUNNING;
		__qsym_hold(state, 1);
		function();
		__qsym_turn(state);
		__qsym_hold(state, 0);
		__qsym_publish(state);
		*state = DONE;
	}
	__qsym_inherit(state);
	return 0;
}

/* No destructor runs when the process exits. */
_Noreturn void pthread_exit(void *result)
{
	for (int round = 0; round < DESTRUCTOR_ROUNDS; round++) {
		for (unsigned key = 0; key < keys_made; key++) {
			void *value = pthread_getspecific(key);

			if (value && keys[key].destructor)
				values[key].value = NULL, keys[key].destructor(value);
		}
	}
	__qsym_turn(self);
	self->result = self->state == JOINABLE ? result : NULL;
	self->is_running = 0;
	__qsym_publish(self);
	__qsym_end_thread();
}

static void run(struct thread *thread, void *function, void *argument, int gives_int)
{
	self = thread;
	pthread_exit(gives_int ? (void *)(long)((int (*)(void *))function)(argument) : ((void *(*)(void *))function)(argument));
}

/* The first word of the attributes says whether the thread is detached. */
int __qsym_create(void *made, const int *attributes, void *function, void *argument, int gives_int)
{
	struct thread *thread;
	int saved = errno;

	if (__qsym_fails("pthread_create", EAGAIN))
		return errno = saved, EAGAIN;
	*(thread = __qsym_reserve(sizeof *thread)) = (struct thread){1, attributes && *attributes ? DETACHED : JOINABLE};
	__qsym_turn(thread);
	STORE_POINTER(made, thread);
	__qsym_touch(made, __qsym_word_size());
	__qsym_spawn(run, thread, function, argument, gives_int);
	return 0;
}

int pthread_create(void *made, const int *attributes, void *function, void *argument) { return __qsym_create(made, attributes, function, argument, 0); }

static _Bool is_joinable(struct thread *thread)
{
	if (thread->state != JOINABLE)
		__qsym_misuse(thread->state == JOINED ? "a thread is used after it was joined" : "a thread that is detached is joined or detached");
	return thread->state == JOINABLE;
}

static struct thread *started(struct thread *thread)
{
	if (__qsym_is_input(thread = __qsym_pin(thread)))
		__qsym_unmodelled("a thread that is an input");
	return thread;
}

int pthread_join(struct thread *thread, void *result)
{
	if ((thread = started(thread)) == self)
		return EDEADLK;
	if (!is_joinable(thread))
		return EINVAL;
	__qsym_turn_after(thread, &thread->is_running, 1, 0);
	if (!is_joinable(thread))
		return EINVAL;
	thread->state = JOINED;
	__qsym_inherit(thread);
	__qsym_progress();
	if (result)
		STORE_POINTER(result, thread->result), __qsym_touch(result, __qsym_word_size());
	thread->result = NULL;
	return 0;
}

int pthread_detach(struct thread *thread)
{
	__qsym_turn(thread = started(thread));
	return is_joinable(thread) ? (thread->state = DETACHED, thread->result = NULL, 0) : EINVAL;
}

int pthread_attr_init(int *attributes) { return memset(attributes, 0, ATTRIBUTES), 0; }
int pthread_attr_destroy(int *attributes) { return __qsym_use(*attributes), 0; }
int pthread_attr_setdetachstate(int *attributes, unsigned state) { return __qsym_use(*attributes), state > 1 ? EINVAL : (*attributes = state, 0); }
int pthread_attr_getdetachstate(const int *attributes, int *state) { return *state = *attributes, 0; }

int pthread_attr_setstacksize(int *attributes)
{
	__qsym_assuming("each thread has the stack of --stack-size");
	return __qsym_use(*attributes), 0;
}

int pthread_setname_np(struct thread *thread, const char *name) { return strlen(name) < 16 ? 0 : ERANGE; }

int prctl(int option, ...)
{
	enum { SET_NAME = 15 };

	if (option != SET_NAME)
		__qsym_unmodelled("any use of `prctl` but to name a thread");
	return 0;
}
