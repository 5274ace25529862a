/* Inputs of many types, for reports to show. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum colour { RED, GREEN = 5, NONE = -1 };
typedef struct node { struct node *next; int key; } Node;
struct point { short x, y; unsigned mark : 3; };

static int second_key(const Node *node) {
	return node->next->key;
}

int linked(const Node *node, int count) {
	if (count == -1 && node->key == 3 && !node->next)
		return second_key(node);
	return 0;
}

static int painted(enum colour colour, _Bool shiny, const char *name, struct point at, double ratio) {
	if (colour == NONE && shiny && strcmp(name, "a\"b") == 0 && at.x == -2 && at.y == 7 && at.mark == 5)
		assert(ratio != 0.5);
	return 0;
}

unsigned char freed(unsigned char letter) {
	unsigned char *block = malloc(4);
	*block = letter;
	free(block);
	if (letter == 'x')
		return *block;
	if (letter > 255)
		return 1;
	return 200;
}
