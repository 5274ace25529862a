/* A stand-in for a target whose C library is not installed. */
#ifndef __QSYM_SETJMP_H
#define __QSYM_SETJMP_H

typedef __INT64_TYPE__ jmp_buf[32];

int setjmp(jmp_buf) __attribute__((__returns_twice__));
int _setjmp(jmp_buf) __attribute__((__returns_twice__));
void longjmp(jmp_buf, int) __attribute__((__noreturn__));
void _longjmp(jmp_buf, int) __attribute__((__noreturn__));

#define setjmp setjmp

#endif
