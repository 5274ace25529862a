#include "stream.h"

static FILE input = {.descriptor = 0, .reads = 1};
static FILE output = {.descriptor = 1, .writes = 1, .slot = 1};
static FILE errors = {.descriptor = 2, .writes = 1, .buffering = UNBUFFERED, .slot = 2};

FILE *stdin = &input, *stdout = &output, *stderr = &errors;
FILE *__qsym_streams[MOST_DESCRIPTORS] = {&input, &output, &errors};
int __qsym_stream_limit = 3;
