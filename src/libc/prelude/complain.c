#include "stream.h"

char *strerror(int);

void perror(const char *subject)
{
	if (subject && *subject)
		fprintf(stderr, "%s: ", subject);
	fprintf(stderr, "%s\n", strerror(errno));
}
