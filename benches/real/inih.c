#include "ini.h"

static int count(void *pairs, const char *section, const char *name, const char *value) {
    ++*(int *)pairs;
    return 1;
}

void target(unsigned char *data, size_t size) {
    int pairs = 0;
    ini_parse_string((char *)data, count, &pairs);
}
