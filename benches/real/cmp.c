#include <string.h>

#include "cmp.h"

struct input {
    unsigned char *next;
    size_t left;
};

static bool take(cmp_ctx_t *context, void *bytes, size_t count) {
    struct input *input = context->buf;
    if (count > input->left)
        return false;
    memcpy(bytes, input->next, count);
    input->next += count;
    input->left -= count;
    return true;
}

void target(unsigned char *data, size_t size) {
    struct input input = {data, size};
    cmp_ctx_t context;
    cmp_object_t object;
    cmp_init(&context, &input, take, NULL, NULL);
    while (cmp_read_object(&context, &object)) {
    }
}
