/* getopt on seeded command lines. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *words[] = {"-a", "-ab", "-bx", "-c", "-acy", "-z", "--", "-", "one", "two"};
static const char *known[] = {"ab:c::", ":ab:c", "+ab:"};

int main(void)
{
	opterr = 0;
	for (int round = 0; round < 120; round++) {
		char *arguments[8] = {"program"};
		int count = 1 + rand() % 7, letter;

		for (int i = 1; i < count; i++)
			arguments[i] = words[rand() % 10];
		for (optind = 0; (letter = getopt(count, arguments, known[round % 3])) != -1;)
			printf("%c%d=%s ", letter == '?' ? optopt - 32 : letter, optind, optarg ? optarg : "");
		printf("%d:", optind);
		for (int i = 1; i < count; i++)
			printf(" %s", arguments[i]);
		putchar('\n');
	}
	return 0;
}
