#include "zlib.h"

void target(unsigned char *data, size_t size) {
    unsigned char output[64];
    z_stream stream = {.next_in = data, .avail_in = size, .next_out = output, .avail_out = sizeof output};
    inflateInit2(&stream, -9);
    inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
}
