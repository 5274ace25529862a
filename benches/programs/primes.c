/* Trial division of a word with a narrow range: a remainder at every branch. */
#include "harness.h"
#ifndef N
#define N 30000
#endif

int main(void) {
	unsigned number;
	klee_make_symbolic(&number, sizeof number, "number");
	klee_assume(number < N);
	if (number < 2)
		return 0;
	for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return divisor;
	return 1;
}
