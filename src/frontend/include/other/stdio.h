/* Other libraries than glibc have macros that reach into a `FILE` or into their own state, which qsym's streams do not have.
 * So the program is left with plain functions and variables. */
#ifndef __QSYM_OTHER_STDIO_H
#define __QSYM_OTHER_STDIO_H

#include_next <stdio.h>

#undef stdin
#undef stdout
#undef stderr
/* picolibc has these variables already, as constants. */
#ifndef PICOLIBC_STDIO_GLOBALS
extern FILE *stdin, *stdout, *stderr;
#endif
#define stdin stdin
#define stdout stdout
#define stderr stderr

#undef clearerr
#undef feof
#undef ferror
#undef fileno
#undef getc
#undef getchar
#undef putc
#undef putchar

/* Apple fortifies these. */
#undef snprintf
#undef sprintf
#undef vsnprintf
#undef vsprintf

/* These may have no function behind them. With one thread, they do what the usual ones do. */
#ifdef clearerr_unlocked
#undef clearerr_unlocked
#define clearerr_unlocked clearerr
#endif
#ifdef feof_unlocked
#undef feof_unlocked
#define feof_unlocked feof
#endif
#ifdef ferror_unlocked
#undef ferror_unlocked
#define ferror_unlocked ferror
#endif
#ifdef fileno_unlocked
#undef fileno_unlocked
#define fileno_unlocked fileno
#endif
#ifdef getc_unlocked
#undef getc_unlocked
#define getc_unlocked getc
#endif
#ifdef getchar_unlocked
#undef getchar_unlocked
#define getchar_unlocked getchar
#endif
#ifdef putc_unlocked
#undef putc_unlocked
#define putc_unlocked putc
#endif
#ifdef putchar_unlocked
#undef putchar_unlocked
#define putchar_unlocked putchar
#endif
#ifdef clearerror
#undef clearerror
#define clearerror(stream) clearerr(stream)
#endif
#ifdef fast_putc
#undef fast_putc
#define fast_putc(byte, stream) (putc(byte, stream) == EOF)
#endif

#endif
