#include "harness.h"
#include "minmea.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_of(data, size);
    struct minmea_sentence_rmc frame;
    minmea_parse_rmc(&frame, text);
    free(text);
    return 0;
}
