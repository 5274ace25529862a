#include <stddef.h>

#include "rax.h"

/* Adds each two neighbouring bytes as a key, and then removes the first. */
void target(unsigned char *data, size_t size) {
    rax *tree = raxNew();
    for (size_t at = 0; at < size; at++)
        raxInsert(tree, data + at, 2, NULL, NULL);
    raxRemove(tree, data, 2, NULL);
    raxFree(tree);
}
