/* A function whose name starts with `ok` is safe for a structure of any size. Each other one has a fault. */
#include <stdlib.h>

struct node { unsigned value; struct node *next; };
struct link { unsigned value; struct link *next, *previous; };
struct tree { unsigned key; struct tree *left, *right; };

unsigned ok_sum(const struct node *list) {
    unsigned sum = 0;
    for (; list; list = list->next) sum += list->value;
    return sum;
}

unsigned ok_walk_twice(const struct node *list) {
    unsigned most = 0, count = 0;
    for (const struct node *at = list; at; at = at->next) most = at->value > most ? at->value : most;
    for (const struct node *at = list; at; at = at->next) count += at->value == most;
    return count;
}

void ok_free_all(struct node *list) {
    while (list) {
        struct node *next = list->next;
        free(list);
        list = next;
    }
}

void ok_unlink(struct node **list, unsigned value) {
    while (*list)
        if ((*list)->value == value) *list = (*list)->next;
        else list = &(*list)->next;
}

const struct tree *ok_search(const struct tree *tree, unsigned key) {
    while (tree && tree->key != key) tree = key < tree->key ? tree->left : tree->right;
    return tree;
}

unsigned ok_queue(unsigned count) {
    struct node *head = NULL, **tail = &head;
    unsigned sum = 0;
    for (unsigned i = 0; i < count; i++) {
        struct node *node = malloc(sizeof *node);
        if (!node) break;
        *node = (struct node){i, NULL};
        *tail = node;
        tail = &node->next;
    }
    for (struct node *at = head; at; at = at->next) sum += at->value;
    ok_free_all(head);
    return sum;
}

static struct link *make_links(unsigned count, struct link **last) {
    struct link *first = NULL;
    *last = NULL;
    while (count--) {
        struct link *link = calloc(1, sizeof *link);
        if (!link) break;
        link->previous = *last;
        if (*last) (*last)->next = link;
        else first = link;
        *last = link;
    }
    return first;
}

unsigned ok_both_ways(unsigned count) {
    struct link *last, *first = make_links(count, &last);
    unsigned sum = 0;
    for (struct link *at = first; at; at = at->next) sum += at->value;
    while (last) {
        struct link *previous = last->previous;
        free(last);
        last = previous;
    }
    return sum;
}

void ok_ring(unsigned count) {
    struct link head = {0, &head, &head};
    while (count--) {
        struct link *link = malloc(sizeof *link);
        if (!link) break;
        *link = (struct link){count, head.next, &head};
        head.next->previous = link;
        head.next = link;
    }
    while (head.next != &head) {
        struct link *link = head.next;
        head.next = link->next;
        link->next->previous = &head;
        free(link);
    }
}

void ok_grow_tree(const unsigned *keys, size_t count, void **made) {
    struct tree *root = NULL;
    for (size_t i = 0; i < count; i++) {
        struct tree **place = &root;
        while (*place) place = keys[i] < (*place)->key ? &(*place)->left : &(*place)->right;
        if (!(*place = calloc(1, sizeof **place))) break;
        (*place)->key = keys[i];
    }
        *made = root;
}

void ok_owned_names(unsigned count) {
    struct named { char *name; struct named *next; } *list = NULL;
    while (count--) {
        struct named *node = malloc(sizeof *node);
        if (!node) break;
        *node = (struct named){malloc(20), list};
        list = node;
    }
    while (list) {
        struct named *next = list->next;
        free(list->name);
        free(list);
        list = next;
    }
}

void bad_forgets_the_twentieth(unsigned count) {
    struct node *list = NULL;
    for (unsigned i = 0; i < count; i++) {
        struct node *node = malloc(sizeof *node);
        if (!node) break;
        *node = (struct node){i, list};
        list = node;
    }
    while (list) {
        struct node *next = list->next;
        if (list->value != 20) free(list);
        list = next;
    }
}

unsigned bad_long_list(const struct node *list) {
    unsigned values[40] = {0}, count = 0;
    for (; list; list = list->next) values[count++] = list->value;
    return values[0];
}
