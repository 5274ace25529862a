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
	EPERM = 1, ENOENT = 2, EBADF = 9, EAGAIN = 11, ENOMEM = 12, EACCES = 13, EBUSY = 16, EEXIST = 17, ENOTDIR = 20, EISDIR = 21,
	EINVAL = 22, EMFILE = 24, ENOTTY = 25, EFBIG = 27, ESPIPE = 29, EDEADLK = 35, ENOTEMPTY = 39
};

/* Models in Rust. None of them uses up a `va_list`. */
void *malloc(size_t);
void *realloc(void *, size_t);
void free(void *);
void *memcpy(void *, const void *, size_t);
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
/* A new input. */
unsigned __qsym_input(const char *name);
/* Whether a number depends on inputs. A concrete run, which confirms each fault, always says no. */
_Bool __qsym_is_symbolic(unsigned);
/* Zeroed memory of the library's own, which is never a leak and never fails. */
void *__qsym_reserve(size_t);
void __qsym_release(void *);
/* All of standard input. */
char *__qsym_standard_input(size_t *size);
/* How many of the first `count` bytes are in the set, or outside it, before one that is not; never forks. */
size_t __qsym_span(const char *bytes, size_t count, const char *set, size_t members, _Bool outside);

/* The lesser, with no branch to fork on. */
#define LEAST(a, b) ((a) + (((b) - (a)) & -(size_t)((b) < (a))))
