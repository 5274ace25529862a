/* What the harnesses share. Each is a fuzzer's entry, and gives the library a block of just the input's size. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A terminated copy on the heap. */
static inline char *text_of(const uint8_t *data, size_t size) {
    char *text = malloc(size + 1);
    if (!text) exit(0);
    if (size) memcpy(text, data, size);
    text[size] = 0;
    return text;
}
