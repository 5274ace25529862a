/* A harness in `main`, with inputs of each kind. A test changes each line marked with an arrow. */
#include <stdio.h>

void klee_make_symbolic(void *address, unsigned long size, const char *name);
void qsym_assume(unsigned long condition);
void qsym_assert(unsigned long condition);
int klee_range(int start, int end, const char *name);
int klee_int(const char *name);
signed char __VERIFIER_nondet_char(void);
double __VERIFIER_nondet_double(void);

static int difference(int a, int b) { return a - b; }

int main(int argc, char **argv)
{
	char key[3];
	int step;

	klee_make_symbolic(key, sizeof key, "a \"key\" */ \\ | ?\?/\n\xff");
	qsym_assume(key[0] != 0);
	qsym_assert(key[0] != 0);
	if (key[1] == 'q')
		return difference(klee_int("and"), klee_int(".second")) == 1000 ? 1000 : 1;
	for (int i = 0; i < 2; i++) {
		klee_make_symbolic(&step, sizeof step, "step");
		if (step != 20 + i)
			return 2;
	}
	if (__VERIFIER_nondet_char() < -5 && __VERIFIER_nondet_double() > 1.5)
		return klee_range(4, 5, "fixed") + klee_range(10, 20, "");
	if (argc == 2 && argv[1][0] == '-' && getchar() == 'y')
		return 77; // -> return 78;
	return 3;
}
