#include "harness.h"
#include "re.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_of(data, size);
    re_compile(text);
    free(text);
    return 0;
}
