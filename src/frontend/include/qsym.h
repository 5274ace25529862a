/* The calls of a qsym harness. */
#ifndef QSYM_H
#define QSYM_H

/* Makes `size` bytes an unconstrained input, which reports call `name`. */
void qsym_make_symbolic(void *address, unsigned long size, const char *name);

/* Keeps only the paths on which the condition holds. */
void qsym_assume(unsigned long condition);

/* Reports an `assertion` fault if the condition can fail. */
void qsym_assert(unsigned long condition);

#define qsym_assume(condition) qsym_assume(!!(condition))
#define qsym_assert(condition) qsym_assert(!!(condition))

#endif
