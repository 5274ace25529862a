/* Gives `target` SIZE bytes and a terminator: symbolic ones, or under -DFUZZER those of a file. */
#include <stddef.h>
#include <string.h>

void target(unsigned char *data, size_t size);

#ifdef FUZZER
int LLVMFuzzerTestOneInput(const unsigned char *given, size_t size) {
    unsigned char data[SIZE + 1] = {0};
    memcpy(data, given, size < SIZE ? size : SIZE);
    target(data, SIZE);
    return 0;
}
#else
void klee_make_symbolic(void *address, size_t size, const char *name);

int main(void) {
    unsigned char given[SIZE], data[SIZE + 1] = {0};
    klee_make_symbolic(given, SIZE, "data");
    memcpy(data, given, SIZE);
    target(data, SIZE);
    return 0;
}
#endif
