#include "harness.h"
#include "semver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_of(data, size);
    semver_t version = {0};
    semver_parse(text, &version);
    semver_free(&version);
    free(text);
    return 0;
}
