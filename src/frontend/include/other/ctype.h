/* Other libraries than glibc look characters up in tables of their own. qsym checks the functions themselves, so it turns that off. */
#ifndef __QSYM_OTHER_CTYPE_H
#define __QSYM_OTHER_CTYPE_H

/* Apple's header has inline functions instead of macros, unless this is defined. */
#ifndef _DONT_USE_CTYPE_INLINE_
#define _DONT_USE_CTYPE_INLINE_
#endif

#include_next <ctype.h>

#undef isalnum
#undef isalpha
#undef isblank
#undef iscntrl
#undef isdigit
#undef isgraph
#undef islower
#undef isprint
#undef ispunct
#undef isspace
#undef isupper
#undef isxdigit
#undef tolower
#undef toupper

#endif
