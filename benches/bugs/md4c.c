#include "harness.h"
#include "md4c.h"

static int on_block(MD_BLOCKTYPE type, void *detail, void *user) { return 0; }
static int on_span(MD_SPANTYPE type, void *detail, void *user) { return 0; }
static int on_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE size, void *user) { return 0; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MD_PARSER parser = {0, MD_DIALECT_GITHUB, on_block, on_block, on_span, on_span, on_text};
    md_parse((const char *)data, size, &parser, NULL);
    return 0;
}
