/* A stand-in for a target whose C library is not installed. */
#ifndef __QSYM_SYS_TYPES_H
#define __QSYM_SYS_TYPES_H

#include <stddef.h>

typedef __PTRDIFF_TYPE__ ssize_t;
typedef long off_t, clock_t, suseconds_t;
typedef int pid_t, clockid_t;
typedef unsigned uid_t, gid_t, id_t, useconds_t;
typedef unsigned long ino_t;

#ifdef __APPLE__
typedef unsigned short mode_t, nlink_t;
typedef int dev_t;
#else
typedef unsigned mode_t, nlink_t;
typedef __UINT64_TYPE__ dev_t;
#endif

/* newlib and picolibc count the seconds in 64 bits on every machine. */
#if defined __linux__ || defined __LP64__
typedef long time_t;
#else
typedef __INT64_TYPE__ time_t;
#endif

#endif
