#include "harness.h"
#include "json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    json_value *value = json_parse((const char *)data, size);
    if (value) json_value_free(value);
    return 0;
}
