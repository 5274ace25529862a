/* In an optimised build, glibc replaces its functions with inline and fortified wrappers.
 * qsym checks the functions themselves, so it turns the wrappers off. */
#include_next <features.h>

#ifdef __GLIBC__
#undef __USE_EXTERN_INLINES
#undef __USE_FORTIFY_LEVEL
#define __USE_FORTIFY_LEVEL 0
#endif
