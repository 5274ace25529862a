#include "khash.h"

KHASH_SET_INIT_INT(keys)

/* Each byte adds or removes one key. */
void target(unsigned char *data, size_t size) {
    khash_t(keys) *set = kh_init(keys);
    for (size_t at = 0; at < size; at++) {
        int key = data[at] >> 1, is_new;
        khint_t place;
        if (!(data[at] & 1))
            kh_put(keys, set, key, &is_new);
        else if ((place = kh_get(keys, set, key)) != kh_end(set))
            kh_del(keys, set, place);
    }
    kh_destroy(keys, set);
}
