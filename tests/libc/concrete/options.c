/* getopt and getopt_long on seeded command lines. */
#include <stdio.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

static char *words[] = {"-a", "-ab", "-bx", "-c", "-acy", "-z", "--", "-", "one", "two",
	"--all", "--al", "--allow", "--allow=x", "--all=x", "--col", "--colour=", "--quiet", "--zoom", "-a-"};
static int quiet;
static const struct option names[] = {
	{"allow", required_argument, NULL, 'w'}, {"all", no_argument, NULL, 'a'}, {"colour", optional_argument, NULL, 'c'},
	{"color", optional_argument, NULL, 'c'}, {"quiet", no_argument, &quiet, 'q'}, {0},
};
static const char *known[] = {"ab:c::", ":ab:c", "+ab:"};

static int next(int round, int count, char **arguments, int *index)
{
	const char *letters = known[round % 3];

	return round < 120 ? getopt(count, arguments, letters) : getopt_long(count, arguments, letters, names, index);
}

int main(void)
{
	opterr = 0;
	for (int round = 0; round < 240; round++) {
		char *arguments[8] = {"program"};
		int count = 1 + rand() % 7, letter, index = -1;

		for (int i = 1; i < count; i++)
			arguments[i] = words[rand() % (round < 120 ? 10 : 20)];
		for (quiet = optind = 0; (letter = next(round, count, arguments, &index)) != -1;)
			printf("%d@%d=%s ", letter == '?' ? -optopt : letter, optind, optarg ? optarg : "");
		printf("%d %d %d:", index, quiet, optind);
		for (int i = 1; i < count; i++)
			printf(" %s", arguments[i]);
		putchar('\n');
	}
	return 0;
}
