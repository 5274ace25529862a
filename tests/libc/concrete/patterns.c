/* Random regular expressions and patterns of the shell, on random texts. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* glibc's header has bit-fields and a parameter whose size is another's. */
typedef struct { long words[8]; } regex_t;
int regcomp(regex_t *, const char *, int), regexec(const regex_t *, const char *, size_t, int *, int);
void regfree(regex_t *);

static unsigned long state;

static unsigned pick(unsigned count)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 33) % count;
}

static char *join(char *text, const char *const *parts, size_t kinds, int most)
{
	*text = 0;
	for (int left = pick(most + 1); left > 0; left--)
		strcat(text, parts[pick(kinds)]);
	return text;
}

#define JOIN(text, most, ...) join(text, (const char *[]){__VA_ARGS__}, sizeof (const char *[]){__VA_ARGS__} / sizeof(char *), most)

int main(int count, char **arguments)
{
	char pattern[100], text[20];

	state = count > 1 ? atoi(arguments[1]) : 1;
	for (int round = 0; round < 600; round++) {
		int flags = pick(4), error, span[2];
		regex_t regex;

		if (flags & 1)
			JOIN(pattern, 5, "a", "b", "a", ".", "*", "+", "?", "(", ")", "(a|b)", "(ab)", "|", "^", "$", "[a-c]", "[^a]", "{2}", "{1,}", "[[:upper:]]", "\\.");
		else
			JOIN(pattern, 5, "a", "b", "a", ".", "*", "\\(", "\\)", "\\(a*\\)", "\\(.\\)\\1", "^", "$", "[]a]", "[b-a]", "[", "\\{1,2\\}", "\\<", "\\w", "+");
		printf("%s %d: %d", pattern, flags, error = regcomp(&regex, pattern, flags));
		for (int left = 4; !error && left > 0; left--) {
			if (regexec(&regex, JOIN(text, 5, "a", "b", "a", "A", ".", " "), 1, span, 0) == 0)
				printf(" '%s' %d-%d", text, span[0], span[1]);
			else
				printf(" '%s' none", text);
		}
		if (!error)
			regfree(&regex);
		flags = pick(8);
		JOIN(pattern, 4, "a", "*", "?", "/", ".", "[a-c]", "[!a]", "[", "\\*", "[[:alpha:]]");
		printf("; %s %d:", pattern, flags);
		for (int left = 4; left > 0; left--)
			printf(" %d", fnmatch(pattern, JOIN(text, 3, "a", "b", "/", ".", "*", "["), flags));
		putchar('\n');
	}
	return 0;
}
