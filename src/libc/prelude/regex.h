/* A regular expression as a tree. */
#include "patterns.h"

enum { EXTENDED = 1, IGNORES_CASE = 2, HAS_LINES = 4, HAS_NO_GROUPS = 8 };

struct node {
	enum { BYTE, ANY, BRACKET, EDGE, GROUP, BACK_REFERENCE, EITHER, REPEAT } kind;
	/* A byte, the number of a group, or the character that spells an edge. */
	int value;
	/* `most` is negative for no limit. */
	int least, most;
	const char *bracket;
	/* A sequence is a list. An empty one is null. */
	struct node *next, *inner, *other;
};

/* glibc's `regex_t`. Its one block is on the heap, so that losing it is a leak. */
struct regex {
	struct node **tree;
	long flags, unused[4];
	size_t groups, reserved;
};
