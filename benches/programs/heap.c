/* Heap sort: orderings of words, with indices that stay concrete. */
#include "harness.h"
#ifndef N
#define N 6
#endif

static void sink(unsigned *v, int at, int end) {
	for (int child; (child = 2 * at + 1) < end; at = child) {
		if (child + 1 < end && v[child] < v[child + 1])
			child++;
		if (v[at] >= v[child])
			return;
		unsigned held = v[at];
		v[at] = v[child];
		v[child] = held;
	}
}

int main(void) {
	unsigned v[N];
	klee_make_symbolic(v, sizeof v, "v");
	for (int i = N / 2 - 1; i >= 0; i--)
		sink(v, i, N);
	for (int end = N - 1; end > 0; end--) {
		unsigned held = v[0];
		v[0] = v[end];
		v[end] = held;
		sink(v, 0, end);
	}
	for (int i = 1; i < N; i++)
		if (v[i - 1] > v[i])
			abort();
	return 0;
}
