/* Makes __has_feature tell of the build's sanitizers, and not of those that qsym compiles with.
 * A feature's answer is the second item of its macro here, or else what __has_extension says. */
#undef __has_feature
#define __has_feature(name) __qsym_choose(__qsym_has_##name, __has_extension(name), 0)
#define __qsym_choose(...) __qsym_second(__VA_ARGS__)
#define __qsym_second(first, second, ...) second

#ifndef __qsym_has_undefined_behavior_sanitizer
#define __qsym_has_undefined_behavior_sanitizer 0, 0
#endif

/* These are extensions in every standard, and features only from C11 on. */
#if __STDC_VERSION__ < 201112L
#define __qsym_has_c_alignas 0, 0
#define __qsym_has_c_alignof 0, 0
#define __qsym_has_c_atomic 0, 0
#define __qsym_has_c_generic_selections 0, 0
#define __qsym_has_c_static_assert 0, 0
#define __qsym_has_c_thread_local 0, 0
#endif
