/* What the members share. No system header is used, so the IL is the same wherever it is built. */

typedef unsigned long size_t;
typedef __builtin_va_list va_list;

#define NULL ((void *)0)
#define va_start __builtin_va_start
#define va_arg __builtin_va_arg
#define va_copy __builtin_va_copy

/* Models in Rust. */
void *malloc(size_t);
void *realloc(void *, size_t);
void free(void *);
void *memcpy(void *, const void *, size_t);
size_t strlen(const char *);
size_t strnlen(const char *, size_t);
int vsnprintf(char *, size_t, const char *, va_list);
