/* The library checks what it is given. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

int out_of_bounds_line_size(void) {
	char line[8];
	return fgets(line, 16, stdin) != 0; // here
}

long out_of_bounds_read_size(void) {
	struct { char line[8], more[8]; } both;
	return read(0, both.line, 9); // here
}

size_t out_of_bounds_date_size(void) {
	char text[8];
	return strftime(text, 32, "%%", &(struct tm){0}); // here
}

int out_of_bounds_small_set(void) {
	long small;
	return sigemptyset((sigset_t *)&small); // here
}

int out_of_bounds_stream_buffer(void) {
	static char buffer[16];
	return setvbuf(stdout, buffer, _IOFBF, 64); // here
}

int use_after_free_stream_buffer(void) {
	char *buffer = malloc(BUFSIZ);
	setbuf(stdout, buffer);
	free(buffer);
	return fputs("late", stdout); // here
}

int uninitialized_action(void) {
	struct sigaction action;
	action.sa_handler = SIG_IGN;
	return sigaction(SIGINT, &action, 0); // here
}

int overlap_of_appended(void) {
	char text[16] = "abc";
	return *strcat(text, text + 2); // here
}

int overlap_of_wide(void) {
	wchar_t text[4] = L"abc";
	return *wmemcpy(text, text + 1, 2); // here
}

void invalid_free_stream(void) { free(tmpfile()); } // here
void invalid_free_variable(void) { setenv("A", "b", 1), free(getenv("A")); } // here
void read_only_write_message(void) { *strerror(EINVAL) = 0; } // here
void *bad_argument_alignment(void) { return aligned_alloc(24, 48); } // here

int bad_argument_closed_twice(void) {
	int descriptor = open("/dev/null", O_RDONLY);
	close(descriptor);
	return close(descriptor); // here
}

int bad_argument_no_mode(void) {
	int flags = O_CREAT;
	return close(open("new", flags)); // here
}

int leak_of_descriptor(void) { return open("/dev/null", O_RDONLY) < 0; } // here
int leak_of_duplicate(void) { return dup(1) < 0; } // here
int leak_of_stream(void) { return tmpfile() != 0; } // here

int deadlock_on_upgrade(void) {
	pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
	pthread_rwlock_rdlock(&lock);
	return pthread_rwlock_wrlock(&lock); // here
}

static pthread_once_t once = PTHREAD_ONCE_INIT;
static void start(void) { pthread_once(&once, start); } // here
void deadlock_on_once(void) { start(); }

int bad_argument_destroyed(void) {
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_destroy(&mutex);
	return pthread_mutex_lock(&mutex); // here
}

int bad_argument_unheld(void) {
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	return pthread_mutex_unlock(&mutex); // here
}

int bad_argument_destroyed_while_held(void) {
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&mutex);
	return pthread_mutex_destroy(&mutex); // here
}

int uninitialized_mutex(void) {
	pthread_mutex_t mutex;
	return pthread_mutex_lock(&mutex); // here
}

int ok_callers_lock(pthread_mutex_t *held) { return pthread_mutex_unlock(held) + pthread_mutex_lock(held); }

int ok_two_readers(void) {
	pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
	pthread_rwlock_rdlock(&lock);
	pthread_rwlock_rdlock(&lock);
	int is_busy = pthread_rwlock_trywrlock(&lock) == EBUSY;
	pthread_rwlock_unlock(&lock);
	pthread_rwlock_unlock(&lock);
	return 1 / is_busy + pthread_rwlock_destroy(&lock);
}

static FILE *kept_stream;
void ok_kept_stream(void) { kept_stream = tmpfile(); }
FILE *ok_returned_stream(void) { return fdopen(open("/dev/null", O_RDONLY), "r"); }
int ok_returned_descriptor(void) { return open("/dev/null", O_RDONLY); }
void ok_stored_descriptor(int *out) { *out = open("/dev/null", O_RDONLY); }

void bad_argument_no_comparison(void) {
	int only = 1;
	qsort(&only, 1, sizeof only, 0); // here
}
