/* KLEE has no sizes that are unknown, so each size up to 64 gets a path. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void klee_make_symbolic(void *address, size_t size, const char *name);

int main(void) {
    unsigned char wanted, size = 1;
    klee_make_symbolic(&wanted, 1, "size");
    while (size < 64 && size != wanted) size++;
    uint8_t *data = malloc(size);
    klee_make_symbolic(data, size, "data");
    return LLVMFuzzerTestOneInput(data, size);
}
