#include "harness.h"
#include <uriparser/Uri.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    UriUriA uri;
    UriParserStateA state = {&uri};
    uriParseUriExA(&state, (const char *)data, (const char *)data + size);
    uriFreeUriMembersA(&uri);
    return 0;
}
