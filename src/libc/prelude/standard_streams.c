#include "stream.h"

FILE __qsym_standard_streams[] = {
	{.descriptor = 0, .reads = 1, .access = O_RDONLY, 1},
	{.descriptor = 1, .writes = 1, .access = O_WRONLY, 1},
	{.descriptor = 2, .writes = 1, .access = O_WRONLY, 1},
};

FILE *stdin = &__qsym_standard_streams[0], *stdout = &__qsym_standard_streams[1], *stderr = &__qsym_standard_streams[2];
FILE *__qsym_streams[MOST_STREAMS] = {&__qsym_standard_streams[0], &__qsym_standard_streams[1], &__qsym_standard_streams[2]};
