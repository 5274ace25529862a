/* A stand-in for a target whose C library is not installed. It has no guard, since each inclusion looks at `NDEBUG` anew. */
#undef assert

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
void __assert_fail(const char *, const char *, unsigned, const char *) __attribute__((__noreturn__));
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __extension__ __func__))
#endif

/* From C23 on it is a keyword, but not to an older clang. */
#if defined __STDC_VERSION__ && __STDC_VERSION__ >= 201112L && !defined static_assert
#if __is_identifier(static_assert)
#define static_assert _Static_assert
#endif
#endif
