#include "harness.h"
#include "cJSON.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_of(data, size);
    cJSON_Delete(cJSON_Parse(text));
    free(text);
    return 0;
}
