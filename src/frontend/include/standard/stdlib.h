/* A stand-in for a target whose C library is not installed. */
#ifndef __QSYM_STDLIB_H
#define __QSYM_STDLIB_H

#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 0x7fffffff

typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
__extension__ typedef struct { long long quot, rem; } lldiv_t;

void *malloc(size_t);
void *calloc(size_t, size_t);
void *realloc(void *, size_t);
void *aligned_alloc(size_t, size_t);
void free(void *);

void abort(void) __attribute__((__noreturn__));
void exit(int) __attribute__((__noreturn__));
void _Exit(int) __attribute__((__noreturn__));
void quick_exit(int) __attribute__((__noreturn__));
int atexit(void (*)(void));
int at_quick_exit(void (*)(void));
char *getenv(const char *);
int system(const char *);

double atof(const char *);
int atoi(const char *);
long atol(const char *);
__extension__ long long atoll(const char *);
float strtof(const char *, char **);
double strtod(const char *, char **);
long double strtold(const char *, char **);
long strtol(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
__extension__ long long strtoll(const char *, char **, int);
__extension__ unsigned long long strtoull(const char *, char **, int);

int abs(int);
long labs(long);
__extension__ long long llabs(long long);
div_t div(int, int);
ldiv_t ldiv(long, long);
__extension__ lldiv_t lldiv(long long, long long);
int rand(void);
void srand(unsigned);

void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));

int mblen(const char *, size_t);
int mbtowc(wchar_t *, const char *, size_t);
int wctomb(char *, wchar_t);
size_t mbstowcs(wchar_t *, const char *, size_t);
size_t wcstombs(char *, const wchar_t *, size_t);

/* A program in strict C may have its own functions of these names. */
#if !defined __STRICT_ANSI__ || defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE || defined _DEFAULT_SOURCE || defined _GNU_SOURCE
#define alloca(size) __builtin_alloca(size)

int posix_memalign(void **, size_t, size_t);
void *reallocarray(void *, size_t, size_t);
int putenv(char *);
int setenv(const char *, const char *, int);
int unsetenv(const char *);
long random(void);
void srandom(unsigned);
#endif

#endif
