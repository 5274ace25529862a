#include <stddef.h>

#include "tinf.h"

void target(unsigned char *data, size_t size) {
    unsigned char output[64];
    unsigned room = sizeof output;
    tinf_uncompress(output, &room, data, size);
}
