#include "http_parser.h"

void target(unsigned char *data, size_t size) {
    http_parser parser;
    http_parser_settings settings;
    http_parser_init(&parser, HTTP_BOTH);
    http_parser_settings_init(&settings);
    http_parser_execute(&parser, &settings, (char *)data, size);
}
