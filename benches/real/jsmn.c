#include "jsmn.h"

void target(unsigned char *data, size_t size) {
    jsmn_parser parser;
    jsmntok_t tokens[16];
    jsmn_init(&parser);
    jsmn_parse(&parser, (char *)data, size, tokens, 16);
}
