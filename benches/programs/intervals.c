/* Inserts intervals into a linked list and joins those that touch: sums and orderings. */
#include "harness.h"
#ifndef N
#define N 4
#endif

struct interval {
	int low, high;
	struct interval *next;
};

int main(void) {
	short starts[N];
	unsigned char lengths[N];
	struct interval pool[N], *head = 0;
	klee_make_symbolic(starts, sizeof starts, "starts");
	klee_make_symbolic(lengths, sizeof lengths, "lengths");
	for (int i = 0; i < N; i++) {
		struct interval **link = &head, *new = &pool[i];
		new->low = starts[i];
		new->high = starts[i] + lengths[i];
		while (*link && (*link)->high < new->low)
			link = &(*link)->next;
		while (*link && (*link)->low <= new->high) {
			if ((*link)->low < new->low)
				new->low = (*link)->low;
			if ((*link)->high > new->high)
				new->high = (*link)->high;
			*link = (*link)->next;
		}
		new->next = *link;
		*link = new;
	}
	for (; head->next; head = head->next)
		if (head->high >= head->next->low)
			abort();
	return 0;
}
