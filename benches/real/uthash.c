#include "uthash.h"

struct item {
    int key;
    UT_hash_handle hh;
};

/* Each byte adds its key, or removes it if it is there. */
void target(unsigned char *data, size_t size) {
    struct item items[SIZE], *table = NULL, *found;
    for (size_t at = 0; at < size; at++) {
        items[at].key = data[at];
        HASH_FIND_INT(table, &items[at].key, found);
        if (found)
            HASH_DEL(table, found);
        else
            HASH_ADD_INT(table, key, &items[at]);
    }
    HASH_CLEAR(hh, table);
}
