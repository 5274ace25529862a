#include <stddef.h>

#include "listpack.h"

/* Appends each tail of the input, which is stored as a number if it spells one, and reads them all back. */
void target(unsigned char *data, size_t size) {
    unsigned char *list = lpNew(), digits[LP_INTBUF_SIZE];
    int64_t count;
    for (size_t at = 0; at < size; at++)
        list = lpAppend(list, data + at, size - at);
    for (unsigned char *item = lpFirst(list); item; item = lpNext(list, item))
        lpGet(item, &count, digits);
    lpFree(list);
}
