#include "lz4.h"

void target(unsigned char *data, size_t size) {
    char output[160];
    LZ4_decompress_safe((char *)data, output, size, size < 32 ? 32 : sizeof output);
}
