/* A function's name starts with what `qsym check` must say of it: `verified`, a kind of fault, or
 * `unmodelled` for that gap. */
#include <stddef.h>

void qsym_make_symbolic(void *, size_t, const char *);
void qsym_assume(int);
void qsym_assert(int);

#define ANY(array) qsym_make_symbolic(array, sizeof array, #array)
#define ANY_STRING(array) (ANY(array), array[sizeof array - 1] = 0)
