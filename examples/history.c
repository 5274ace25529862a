/* A list of visited pages with a cursor. Forgetting the last page leaves the cursor dangling. */
#include <stdlib.h>

struct page { struct page *earlier; int number; };
typedef struct history { struct page *latest, *cursor; } history;

history *history_new(void) { return calloc(1, sizeof(history)); }

void history_visit(history *h, int number) {
	struct page *page = malloc(sizeof *page);
	*page = (struct page){h->latest, number};
	h->latest = h->cursor = page;
}

void history_forget(history *h) {
	struct page *page = h->latest;
	if (page) {
		h->latest = page->earlier;
		free(page);
	}
}

int history_current(const history *h) { return h->cursor ? h->cursor->number : -1; }

void history_free(history *h) {
	while (h->latest)
		history_forget(h);
	free(h);
}
