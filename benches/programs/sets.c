/* Union and find over a small array, at symbolic indices. */
#include "harness.h"
#ifndef N
#define N 3
#endif

static unsigned char parent[8];

static unsigned find(unsigned at) {
	while (parent[at] != at)
		at = parent[at];
	return at;
}

int main(void) {
	unsigned char edges[N][2];
	klee_make_symbolic(edges, sizeof edges, "edges");
	for (int i = 0; i < 8; i++)
		parent[i] = i;
	for (int i = 0; i < N; i++) {
		unsigned a = find(edges[i][0] % 8), b = find(edges[i][1] % 8);
		if (a != b)
			parent[a] = b;
	}
	if (find(edges[0][0] % 8) != find(edges[0][1] % 8))
		abort();
	return 0;
}
