/* Each library keeps `errno` in a place of its own, and qsym's models set only this one. */
#ifndef __QSYM_OTHER_ERRNO_H
#define __QSYM_OTHER_ERRNO_H

#include_next <errno.h>

#undef errno
int *__errno_location(void);
#define errno (*__errno_location())

#endif
