/* `getopt` and `getopt_long`, which move operands behind the options as glibc's do. */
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

enum { NO_ARGUMENT, REQUIRED_ARGUMENT };

struct option {
	const char *name;
	int argument, *flag, value;
};

/* The option of this name, or else the only one whose name starts so. */
static const struct option *find(const struct option *options, const char *name, size_t length)
{
	const struct option *found = NULL;
	_Bool is_ambiguous = 0;

	for (const struct option *option = options; option->name; option++) {
		if (strncmp(option->name, name, length) != 0)
			continue;
		if (!option->name[length])
			return option;
		if (!found)
			found = option;
		is_ambiguous |= found->argument != option->argument || found->flag != option->flag || found->value != option->value;
	}
	return is_ambiguous ? NULL : found;
}

static int long_option(int count, char **arguments, const char *known, const struct option *options, int *index)
{
	char *name = arguments[optind++] + 2, *end = name + strcspn(name, "=");
	const struct option *option = find(options, name, end - name);
	_Bool lacks_argument = option && option->argument == REQUIRED_ARGUMENT && !*end && optind == count;

	letters = "";
	if (!option || lacks_argument || (option->argument == NO_ARGUMENT && *end)) {
		if (opterr && *known != ':')
			fprintf(stderr, "%s: invalid option '--%s'\n", arguments[0], name);
		optopt = option ? option->value : 0;
		return lacks_argument && *known == ':' ? ':' : '?';
	}
	optarg = *end ? end + 1 : option->argument == REQUIRED_ARGUMENT ? arguments[optind++] : NULL;
	if (index)
		*index = option - options;
	return option->flag ? *option->flag = option->value, 0 : option->value;
}

static int next_option(int count, char **arguments, const char *known, _Bool passes_operands, const struct option *options, int *index)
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
	if (options && letters == arguments[optind] + 1 && *letters == '-')
		return long_option(count, arguments, known, options, index);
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

int getopt(int count, char **arguments, const char *known) { return next_option(count, arguments, known, 1, NULL, NULL); }
int __posix_getopt(int count, char **arguments, const char *known) { return next_option(count, arguments, known, 0, NULL, NULL); }

int getopt_long(int count, char **arguments, const char *known, const struct option *options, int *index)
{
	return next_option(count, arguments, known, 1, options, index);
}
