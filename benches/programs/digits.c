/* The decimal digits of a word with too many values to try: a chain of divisions for the solver. */
#include "harness.h"
#ifndef N
#define N 1000000
#endif

int main(void) {
	unsigned number, reversed = 0;
	int large = 0;
	klee_make_symbolic(&number, sizeof number, "number");
	klee_assume(number < N);
	for (unsigned rest = number; rest; rest /= 10) {
		if (rest % 10 > 4)
			large++;
		reversed = reversed * 10 + rest % 10;
	}
	if (reversed == number)
		return -1;
	return large;
}
