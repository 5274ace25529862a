/* Concrete work that is mostly calls: the queens problem, then one branch. */
#include "harness.h"
#ifndef N
#define N 8
#endif

static int columns[N];

static int attacks(int row, int other) {
	int apart = columns[row] - columns[other];
	return apart == 0 || apart == row - other || apart == other - row;
}

static int place(int row) {
	int found = 0;
	if (row == N)
		return 1;
	for (columns[row] = 0; columns[row] < N; columns[row]++) {
		int other = 0;
		while (other < row && !attacks(row, other))
			other++;
		if (other == row)
			found += place(row + 1);
	}
	return found;
}

int main(void) {
	int guess;
	klee_make_symbolic(&guess, sizeof guess, "guess");
	if (place(0) == guess)
		return 1;
	return 0;
}
