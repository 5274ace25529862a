#include <stddef.h>

#include "re.h"

/* The pattern is the input's second half, which ends at the terminator. */
void target(unsigned char *data, size_t size) {
    int length;
    data[size / 2 - 1] = 0;
    re_match((char *)data + size / 2, (char *)data, &length);
}
