/* `getopt`, which moves operands behind the options as glibc's does. */
#include "stream.h"

char *optarg;
int optind = 1, opterr = 1, optopt = '?';

/* The letters of the current argument that are still to be read. */
static char *letters = "";
/* The operands that were passed over are those from `first` up to `end`. */
static int first = 1, end = 1;

/* Moves the operands up past the options that have been read since. */
static void gather(char **arguments)
{
	for (; end < optind; first++, end++) {
		char *option = arguments[end];

		for (int at = end; at > first; at--)
			arguments[at] = arguments[at - 1];
		arguments[first] = option;
	}
}

static _Bool is_operand(const char *argument) { return argument[0] != '-' || !argument[1]; }

/* Finds the next argument that holds options. */
static _Bool advance(int count, char **arguments, _Bool passes_operands)
{
	if (end > optind)
		first = end = optind;
	gather(arguments);
	while (passes_operands && optind < count && is_operand(arguments[optind]))
		end = ++optind;
	if (optind < count && strcmp(arguments[optind], "--") == 0) {
		optind++;
		gather(arguments);
	} else if (optind < count && !is_operand(arguments[optind])) {
		letters = arguments[optind] + 1;
		return 1;
	}
	optind = first;
	return 0;
}

static int next_option(int count, char **arguments, const char *known, _Bool passes_operands)
{
	const char *entry;
	char letter;

	if (*known == '-')
		__qsym_unmodelled("`getopt` with `-` before its options");
	if (*known == '+') {
		known++;
		passes_operands = 0;
	}
	if (optind == 0) {
		first = end = optind = 1;
		letters = "";
	}
	optarg = NULL;
	if (!*letters && !advance(count, arguments, passes_operands))
		return -1;
	letter = *letters++;
	optind += !*letters;
	if (letter == ':' || letter == ';' || !(entry = strchr(known, letter))) {
		if (opterr && *known != ':')
			fprintf(stderr, "%s: invalid option -- '%c'\n", arguments[0], letter);
		return optopt = letter, '?';
	}
	if (entry[1] == ':' && *letters) {
		optarg = letters;
		letters = "";
		optind++;
	} else if (entry[1] == ':' && entry[2] != ':') {
		if (optind == count) {
			if (opterr && *known != ':')
				fprintf(stderr, "%s: option requires an argument -- '%c'\n", arguments[0], letter);
			return optopt = letter, *known == ':' ? ':' : '?';
		}
		optarg = arguments[optind++];
	}
	return letter;
}

int getopt(int count, char **arguments, const char *known) { return next_option(count, arguments, known, 1); }
int __posix_getopt(int count, char **arguments, const char *known) { return next_option(count, arguments, known, 0); }
