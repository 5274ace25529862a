#include <size.h>

static int get(const int *table, int at) {
	return table[at];
}

int lookup(int at) {
	int table[SIZE] = {0};
	return get(table, at);
}

int next(int count) {
	return count + 1;
}
