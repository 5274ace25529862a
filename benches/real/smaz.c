#include <stddef.h>

#include "smaz.h"

void target(unsigned char *data, size_t size) {
    char packed[256];
    for (size_t at = 0; at < size; at++)
        data[at] &= 0x7f;
    smaz_compress((char *)data, size, packed, sizeof packed);
}
