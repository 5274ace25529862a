#include "harness.h"
#include "tinf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned length = 1024;
    char *room = malloc(length);
    if (room) tinf_uncompress(room, &length, data, size);
    free(room);
    return 0;
}
