#include "utf8proc.h"

void target(unsigned char *data, size_t size) {
    utf8proc_int32_t output[4 * SIZE + 16];
    utf8proc_decompose(data, size, output, sizeof output / sizeof *output, UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD);
}
