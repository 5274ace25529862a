/* Classifies points by float arithmetic. KLEE fixes a float to one sample, so it sees one path. */
#include "harness.h"
#ifndef N
#define N 3
#endif

int main(void) {
	float x[N], y[N];
	int inside = 0;
	klee_make_symbolic(x, sizeof x, "x");
	klee_make_symbolic(y, sizeof y, "y");
	for (int i = 0; i < N; i++) {
		if (x[i] * x[i] + y[i] * y[i] < 1.0f)
			inside += 2;
		else if (x[i] + 0.5f > y[i])
			inside++;
		if (i > 0 && x[i] < x[i - 1])
			inside--;
	}
	return inside;
}
