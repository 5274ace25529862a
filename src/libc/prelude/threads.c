/* What a library keeps for each thread, in a program with one. */
#include "prelude.h"

enum { MOST_KEYS = 1024 };

static _Bool is_taken[MOST_KEYS];
static void *values[MOST_KEYS];

/* No destructor runs when the process exits. */
int pthread_key_create(unsigned *made)
{
	for (unsigned key = 0; key < MOST_KEYS; key++) {
		if (!is_taken[key]) {
			is_taken[*made = key] = 1;
			return 0;
		}
	}
	return EAGAIN;
}

static _Bool is_key(unsigned key) { return key < MOST_KEYS && is_taken[key]; }

int pthread_key_delete(unsigned key) { return is_key(key) ? (is_taken[key] = 0, values[key] = NULL, 0) : EINVAL; }
int pthread_setspecific(unsigned key, void *value) { return is_key(key) ? (values[key] = value, 0) : EINVAL; }
void *pthread_getspecific(unsigned key) { return is_key(key) ? values[key] : NULL; }
/* It is an address natively too. */
void *pthread_self(void) { return values; }
int pthread_equal(void *a, void *b) { return a == b; }

int pthread_once(int *state, void (*function)(void))
{
	enum { NOT_BEGUN, RUNNING, DONE };

	if (*state == RUNNING && !__qsym_is_input(state))
		__qsym_deadlock("`pthread_once` is called again by the function that it is running");
	if (*state == NOT_BEGUN) {
		*state = RUNNING;
		function();
		*state = DONE;
	}
	return 0;
}
