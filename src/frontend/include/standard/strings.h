/* A stand-in for a target whose C library is not installed. */
#ifndef __QSYM_STRINGS_H
#define __QSYM_STRINGS_H

#include <stddef.h>

int bcmp(const void *, const void *, size_t);
void bcopy(const void *, void *, size_t);
void bzero(void *, size_t);
int ffs(int);
int strcasecmp(const char *, const char *);
int strncasecmp(const char *, const char *, size_t);

#endif
