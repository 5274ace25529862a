/* What the members share. No system header is used, so the IL is the same wherever it is built. */
#pragma once

typedef unsigned long size_t;
typedef __builtin_va_list va_list;

#define NULL ((void *)0)
#define va_start __builtin_va_start
#define va_arg __builtin_va_arg

int *__errno_location(void);
#define errno (*__errno_location())
enum {
	EPERM = 1, ENOENT, ESRCH, EINTR, EIO, ENXIO, E2BIG, ENOEXEC, EBADF, ECHILD, EAGAIN, ENOMEM, EACCES, EBUSY = 16, EEXIST, EXDEV,
	ENODEV, ENOTDIR, EISDIR, EINVAL, ENFILE, EMFILE, ENOTTY, EFBIG = 27, ENOSPC, ESPIPE, EROFS, EPIPE = 32, ERANGE = 34, EDEADLK,
	ENAMETOOLONG, ENOTEMPTY = 39, ELOOP, EOVERFLOW = 75, EILSEQ = 84, ENOTSOCK = 88, EDESTADDRREQ, ENOPROTOOPT = 92, EOPNOTSUPP = 95,
	EAFNOSUPPORT = 97, EADDRINUSE, ENETUNREACH = 101, ECONNABORTED = 103, ECONNRESET, EISCONN = 106, ENOTCONN, ETIMEDOUT = 110,
	ECONNREFUSED, EINPROGRESS = 115
};

/* Models in Rust. None of them uses up a `va_list`. */
void *malloc(size_t);
void *realloc(void *, size_t);
void free(void *);
void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
size_t strlen(const char *);
size_t strnlen(const char *, size_t);
int strcmp(const char *, const char *);
int strncmp(const char *, const char *, size_t);
char *strchr(const char *, int);
char *strcpy(char *, const char *);
size_t strspn(const char *, const char *);
size_t strcspn(const char *, const char *);
int snprintf(char *, size_t, const char *, ...);
int vsnprintf(char *, size_t, const char *, va_list);

/* Adds a sentence to the assumptions that the verdict prints. */
void __qsym_assuming(const char *sentence);
/* Ends the path as a gap. */
_Noreturn void __qsym_unmodelled(const char *what);
/* The program has broken a rule of the function that it called. This returns only if such faults are allowed. */
void __qsym_misuse(const char *what);
/* The same, for the release of a lock that has never been taken. */
void __qsym_unheld(const char *what, const void *lock);
_Noreturn void __qsym_deadlock(const char *what);
/* Returns once another thread has changed something that the call has read. With no other thread, it is that deadlock. */
void __qsym_await_change(const char *what);
/* Whether the pointer's object has not been freed. */
_Bool __qsym_is_alive(const void *);
/* Checks that a buffer has the size that the program says, though less of it may be used. */
void __qsym_room(const void *, size_t);
/* Whether an argument was passed and is defined. */
_Bool __qsym_is_set(unsigned);
/* Whether the object comes from the entry's caller, who may have done anything with it. */
_Bool __qsym_is_input(const void *);
/* Whether the program looks at the result of the call that it has made. */
_Bool __qsym_is_result_used(void);
/* A new input, which is zero unless a witness has it. */
unsigned __qsym_input(const char *name);
/* Whether a number depends on inputs. A concrete run, which confirms each fault, always says no. */
_Bool __qsym_is_symbolic(unsigned);
/* Zeroed memory of the library's own, which is never a leak and never fails. */
void *__qsym_reserve(size_t);
void __qsym_release(void *);
/* Whether the condition holds on the whole path. This never forks. */
_Bool __qsym_is_certain(_Bool);
/* Drops the part of the path on which the condition fails. */
void __qsym_assume(_Bool);
/* Follows each value on a path of its own, the greatest first. A proof keeps the number open. */
size_t __qsym_each(size_t);
/* How many of the first `count` bytes are in the set, or outside it, before one that is not; never forks. */
size_t __qsym_span(const char *bytes, size_t count, const char *set, size_t members, _Bool outside);

/* Uses all of a number's bits, which must therefore be defined. This never forks. */
void __qsym_use(size_t);

/* This IL serves every target, so memory that the program sees too is laid out as these say. */
enum { AMD64, ARM64, RV64, ARM, RV32, I386 };
int __qsym_architecture(void);
/* A word is a pointer, a `long` or a `size_t` of the target. A pointer keeps its object through memory. */
size_t __qsym_word_size(void);
size_t __qsym_load_word(const void *);
void __qsym_store_word(void *, size_t);
#define LOAD_POINTER(place) ((void *)__qsym_load_word(place))
#define STORE_POINTER(place, pointer) __qsym_store_word(place, (size_t)(pointer))
/* The place of an element in an array of words, and the pointer that is there. */
#define WORD_AT(array, index) ((char *)(array) + (index) * __qsym_word_size())
#define POINTER_AT(array, index) LOAD_POINTER(WORD_AT(array, index))

/* The lesser, with no branch to fork on. */
#define LEAST(a, b) ((a) + (((b) - (a)) & -(size_t)((b) < (a))))
#define MOST(a, b) ((a) + (b) - LEAST(a, b))
#define COUNT(array) (sizeof(array) / sizeof *(array))
