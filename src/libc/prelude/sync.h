/*
 * What locks, conditions and threads are made of. Another thread may run only at a turn, so the code between two is one
 * step. The accesses of these members are not watched, and so they say themselves what they do.
 */
#pragma once
#include "outside.h"

/* The running thread's number, from 1. */
int __qsym_thread(void);
/* The same pointer, with a path for each offset that it may have. */
void *__qsym_pin(const void *);
/* Starts a step on a channel, which is any address. Two steps on one channel depend on each other. */
void __qsym_turn(const void *channel);
/* The same, once the word no longer has the value. Only steps on the channel may change it. False after a time-out. */
_Bool __qsym_turn_after(const void *channel, const int *word, int value, int is_timed);
/* The step is on this channel too, for which another thread waits. */
void __qsym_rouse(const void *channel);
/* The step's result depends on the channel's state, so a loop may be waiting for that to change. */
void __qsym_look_at(const void *channel);
/* The step has changed something, so a loop that takes it is not only waiting. */
void __qsym_progress(void);
/* What a thread has done before it publishes happens before what another does after it inherits. */
void __qsym_publish(const void *channel);
void __qsym_inherit(const void *channel);
/* A write of the program's memory, which may be a race. */
void __qsym_touch(void *, size_t);
/* Adds the lock to those that the thread holds, or takes it out. Gives whether it was there. */
_Bool __qsym_hold(const void *lock, int holds);
/* Any number below the count. */
unsigned __qsym_pick(unsigned count);
/* Whether a wait ends for no reason, or by its time-out. */
_Bool __qsym_ends_early(int is_timed);
/* Another path has all that this thread can still do. */
void __qsym_give_up(void);

enum { MUTEX = 40, CONDITION = 48, READ_WRITE_LOCK = 56, SEMAPHORE = 32, BARRIER = 32 };
enum { NORMAL, RECURSIVE, CHECKED, ADAPTIVE, UNKNOWN };
/* What the program has done to a lock. The header's initializers leave zero. */
enum { UNTOUCHED, USED = 0x55534544, DESTROYED };

/* A thread that waits for a condition or at a barrier. */
struct waiter {
	int is_woken;
	struct waiter *next;
};

/* Each kind starts so. A mutex has its kind where glibc does, since its header has the initializers. */
struct lock {
	int is_locked;
	/* The times that a recursive mutex is locked, the readers of a read-write lock, or a count. */
	unsigned holders;
	unsigned history;
	/* Whether it comes from the entry's caller, who may hold it. */
	int may_be_held;
	int kind;
	/* The thread that has locked it, or the count of a condition's spare signals, or of the threads at a barrier. */
	int owner;
	union {
		struct waiter *waiters;
		/* Whether a read-write lock has a writer or a reader. */
		int is_taken;
	};
};

/* Checks all that any call needs of its lock, and gives it pinned. */
struct lock *__qsym_usable(struct lock *, size_t);
/* The same, and takes a turn on it. */
struct lock *__qsym_used(struct lock *, size_t);
int __qsym_initialize(struct lock *, size_t);
int __qsym_destroy(struct lock *, size_t);
/* Waits while the word has the value, unless there is a time limit and that passes. False if it has. */
_Bool __qsym_wait_while(struct lock *, const int *word, int value, const long *time);

int pthread_mutex_lock(struct lock *);
int pthread_mutex_unlock(struct lock *);
