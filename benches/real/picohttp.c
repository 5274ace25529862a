#include "picohttpparser.h"

void target(unsigned char *data, size_t size) {
    const char *method, *path, *text = (char *)data + 1;
    size_t method_size, path_size, count = 4, rest = size - 1;
    int version, status;
    struct phr_header headers[4];
    struct phr_chunked_decoder decoder = {.consume_trailer = 1};
    if (data[0] == 0)
        phr_parse_request(text, rest, &method, &method_size, &path, &path_size, &version, headers, &count, 0);
    else if (data[0] == 1)
        phr_parse_response(text, rest, &version, &status, &path, &path_size, headers, &count, 0);
    else
        phr_decode_chunked(&decoder, (char *)data + 1, &rest);
}
