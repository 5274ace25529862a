#include "harness.h"
#include "toml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_of(data, size);
    char error[200];
    toml_table_t *table = toml_parse(text, error, sizeof error);
    if (table) toml_free(table);
    free(text);
    return 0;
}
