#include "harness.h"
#include "http_parser.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct http_parser_url url = {0};
    if (size) http_parser_parse_url((const char *)data, size, 0, &url);
    return 0;
}
