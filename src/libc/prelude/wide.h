/* A wide character is an `int`. */
#pragma once
#include "outside.h"

#define WEOF (-1u)
#define INVALID ((size_t)-1)
#define INCOMPLETE ((size_t)-2)

/* Zeros stand for no character begun. */
struct shift_state {
	unsigned char left, length;
	unsigned value;
};

/* Whether the locale is C.UTF-8, and not C. */
_Bool __qsym_is_utf8(void);
/* A new string with a byte for each character. One that is not ASCII becomes some byte that is not. */
char *__qsym_narrowed(const int *);

size_t mbrtowc(int *, const char *, size_t, struct shift_state *);
size_t wcrtomb(char *, unsigned, struct shift_state *);
unsigned towlower(unsigned);
