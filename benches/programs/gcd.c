/* Euclid's algorithm: remainders of two unknowns. */
#include "harness.h"
#ifndef N
#define N 60
#endif

int main(void) {
	unsigned a, b;
	klee_make_symbolic(&a, sizeof a, "a");
	klee_make_symbolic(&b, sizeof b, "b");
	klee_assume(a - 1 < N);
	klee_assume(b - 1 < N);
	unsigned x = a, y = b;
	while (y) {
		unsigned rest = x % y;
		x = y;
		y = rest;
	}
	if (a % x)
		abort();
	return x;
}
