#include <string.h>

#define QOI_IMPLEMENTATION
#define QOI_NO_STDIO
#include "qoi.h"

/* The input is the chunks of an image of four by four pixels. */
void target(unsigned char *data, size_t size) {
    unsigned char file[14 + SIZE + 8] = {'q', 'o', 'i', 'f', 0, 0, 0, 4, 0, 0, 0, 4, 4, 0};
    qoi_desc description;
    memcpy(file + 14, data, size);
    free(qoi_decode(file, sizeof file, &description, 4));
}
