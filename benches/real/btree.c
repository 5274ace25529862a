#include "btree.h"

static int compare(const void *a, const void *b, void *context) {
    int x = *(const int *)a, y = *(const int *)b;
    return x < y ? -1 : x > y;
}

/* Each byte adds or removes one key. */
void target(unsigned char *data, size_t size) {
    struct btree *tree = btree_new(sizeof(int), 3, compare, NULL);
    for (size_t at = 0; at < size; at++) {
        int key = data[at] >> 1;
        if (data[at] & 1)
            btree_delete(tree, &key);
        else
            btree_set(tree, &key);
    }
    btree_free(tree);
}
