/* Splits a setting at its '=' through libc. KLEE's libc forks on each byte, so it has more paths. */
#include "harness.h"
#ifndef N
#define N 12
#endif

unsigned long strlen(const char *);
char *strchr(const char *, int);
int strcmp(const char *, const char *);
int strncmp(const char *, const char *, unsigned long);
char *strcpy(char *, const char *);
int atoi(const char *);

int main(void) {
	char line[N + 1], name[N + 1];
	klee_make_symbolic(line, sizeof line, "line");
	line[N] = 0;
	char *equals = strchr(line, '=');
	if (!equals)
		return 1;
	*equals = 0;
	strcpy(name, line);
	if (strlen(name) + strlen(equals + 1) >= N)
		abort();
	if (strcmp(name, "port") == 0)
		return atoi(equals + 1) > 1023 ? 2 : 3;
	if (strncmp(name, "log.", 4) == 0)
		return strcmp(equals + 1, "on") == 0 ? 4 : 5;
	return 0;
}
