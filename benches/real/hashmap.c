#include "hashmap.h"

static uint64_t hash(const void *item, uint64_t seed, uint64_t other_seed) {
    return *(const unsigned char *)item * 31u;
}

static int compare(const void *a, const void *b, void *context) {
    return *(const unsigned char *)a - *(const unsigned char *)b;
}

/* Each byte adds or removes one key. */
void target(unsigned char *data, size_t size) {
    struct hashmap *map = hashmap_new(1, 0, 0, 0, hash, compare, NULL, NULL);
    for (size_t at = 0; at < size; at++) {
        unsigned char key = data[at] >> 1;
        if (data[at] & 1)
            hashmap_delete(map, &key);
        else
            hashmap_set(map, &key);
    }
    hashmap_free(map);
}
