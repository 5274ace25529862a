/* The calls of KLEE that qsym understands, for harnesses that include KLEE's header. */
#ifndef KLEE_H
#define KLEE_H

#include <stddef.h>
#include <stdint.h>

void klee_make_symbolic(void *address, size_t size, const char *name);
void klee_assume(uintptr_t condition);
void klee_assert(uintptr_t condition);
int klee_range(int start, int end, const char *name);
int klee_int(const char *name);
void klee_abort(void);
void klee_silent_exit(int status);
void klee_report_error(const char *file, int line, const char *message, const char *suffix);
void klee_warning(const char *message);
void klee_warning_once(const char *message);
void klee_print_expr(const char *message, ...);
void klee_prefer_cex(void *object, uintptr_t condition);
void klee_open_merge(void);
void klee_close_merge(void);

#define klee_assert(condition) klee_assert(!!(condition))

#endif
