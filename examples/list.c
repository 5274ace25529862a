/* Unlinks the first node with a key. qsym builds the lists that it needs. */
struct node {
	struct node *next;
	int key;
};

struct node *without(struct node *head, int key) {
	struct node **link = &head;
	while (*link && (*link)->key != key)
		link = &(*link)->next;
	if (*link)
		*link = (*link)->next;
	return head;
}

/* This one takes it that the key is there. */
struct node *without_buggy(struct node *head, int key) {
	struct node **link = &head;
	while (*link && (*link)->key != key)
		link = &(*link)->next;
	*link = (*link)->next;
	return head;
}
