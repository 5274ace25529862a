#include "json.h"

void target(unsigned char *data, size_t size) {
    if (!json_validn((char *)data, size))
        return;
    struct json whole = json_parsen((char *)data, size);
    for (struct json child = json_first(whole); json_exists(child); child = json_next(child))
        json_string_length(child);
}
