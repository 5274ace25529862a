#include "harness.h"
#include "lz4.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *room = malloc(1024);
    if (room) LZ4_decompress_safe((const char *)data, room, size, 1024);
    free(room);
    return 0;
}
