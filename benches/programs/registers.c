/* A register machine whose operands are symbolic indices. */
#include "harness.h"
#ifndef N
#define N 3
#endif

int main(void) {
	unsigned char code[N];
	unsigned r[4];
	klee_make_symbolic(code, sizeof code, "code");
	klee_make_symbolic(r, sizeof r, "r");
	for (int pc = 0; pc < N; pc++) {
		unsigned op = code[pc] >> 4, a = code[pc] & 3, b = code[pc] >> 2 & 3;
		if (op == 0)
			r[a] += r[b];
		else if (op == 1)
			r[a] = r[b] << 1;
		else if (op == 2)
			r[a] &= ~r[b];
		else if (op == 3) {
			if (r[a] == r[b])
				pc++;
		} else if (op == 4) {
			if (r[a] > 1000)
				return 1;
		} else
			return -1;
	}
	if (r[0] < r[1])
		return 2;
	return 0;
}
