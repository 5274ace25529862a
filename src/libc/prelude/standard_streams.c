#include "stream.h"

static FILE input = {.descriptor = 0, .reads = 1};
static FILE output = {.descriptor = 1, .writes = 1};
static FILE errors = {.descriptor = 2, .writes = 1};

FILE *stdin = &input, *stdout = &output, *stderr = &errors;
