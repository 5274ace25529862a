#include "cJSON.h"

void target(unsigned char *data, size_t size) {
    cJSON *parsed = cJSON_ParseWithLength((char *)data, size);
    cJSON *copy = cJSON_Duplicate(parsed, 1);
    cJSON_Compare(parsed, copy, 1);
    cJSON_Delete(copy);
    cJSON_Delete(parsed);
}
