/* mem* and str*, on seeded strings over an alphabet so small that they often match. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static unsigned state = 1;

static unsigned below(unsigned limit) { return ((state = state * 1103515245 + 12345) >> 16) % limit; }
static int sign(int order) { return (order > 0) - (order < 0); }
static long offset(const void *found, const char *start) { return found ? (const char *)found - start : -1; }

static void draw(char *string, unsigned longest)
{
	memset(string, 0, 8);
	for (unsigned length = below(longest + 1); length--;)
		string[length] = "aAb,\xe9"[below(5)];
}

static char target[20];

/* Shows what a call returned and wrote, and makes the target ready for the next. */
static void wrote(const void *result)
{
	printf(" %ld:", offset(result, target));
	for (size_t i = 0; i < sizeof target && target[i] != '#'; i++)
		putchar(target[i] == 0 ? '0' : target[i] < 0 ? 'e' : target[i]);
	memset(target, '#', sizeof target);
	strcpy(target, "x");
}

int main(void)
{
	char a[8], b[8], *copy, *rest, *token;

	memset(target, '#', sizeof target);
	for (int round = 0; round < 100; round++) {
		size_t n = below(8);
		int c = "a,\xe9"[below(4)];

		draw(a, 7);
		draw(b, 3);
		printf("%zu %zu", strlen(a), strnlen(a, n));
		printf(" %d %d %d %d %d", sign(strcmp(a, b)), sign(strncmp(a, b, n)), sign(memcmp(a, b, n)),
			sign(strcasecmp(a, b)), sign(strncasecmp(a, b, n)));
		printf(" %ld %ld %ld %ld %ld", offset(strchr(a, c), a), offset(strrchr(a, c), a), offset(strchrnul(a, c), a),
			offset(memchr(a, c, n), a), offset(memrchr(a, c, n), a));
		printf(" %zu %zu %ld %ld %ld %ld", strspn(a, b), strcspn(a, b), offset(strpbrk(a, b), a),
			offset(strstr(a, b), a), offset(strcasestr(a, b), a), offset(memmem(a, n, b, strlen(b)), a));
		wrote(strcpy(target, a));
		wrote(stpcpy(target, b));
		wrote(strncpy(target, a, n));
		wrote(stpncpy(target, b, n));
		wrote(strcat(target, b));
		wrote(strncat(target, a, n));
		wrote(mempcpy(target, a, n));
		wrote(memccpy(target, a, c, n));
		wrote(memmove(strcpy(target, a) + 1, target, n));
		wrote(strcpy(target, copy = strndup(a, n)));
		free(copy);
		for (token = strtok(copy = strdup(a), b); token; token = strtok(NULL, b))
			printf(" %ld+%zu", token - copy, strlen(token));
		free(copy);
		for (rest = a; (token = strsep(&rest, b));)
			printf(" %ld", token - a);
		putchar('\n');
	}
	return 0;
}
