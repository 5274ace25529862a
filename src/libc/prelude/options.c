/* `getopt` and `getopt_long`, which move operands behind the options as glibc's do. */
#include "stream.h"

#define ARGUMENT(index) ((char *)POINTER_AT(arguments, index))

char *optarg;
int optind = 1, opterr = 1, optopt = '?';

/* The letters of the current argument that are still to be read. */
static char *letters = "";
/* The operands that were passed over are those from `first` up to `end`. */
static int first = 1, end = 1;

/* Moves the operands up past the options that have been read since. */
static void gather(void *arguments)
{
	for (; end < optind; first++, end++) {
		char *option = ARGUMENT(end);

		for (int at = end; at > first; at--)
			STORE_POINTER(WORD_AT(arguments, at), ARGUMENT(at - 1));
		STORE_POINTER(WORD_AT(arguments, first), option);
	}
}

static _Bool is_operand(const char *argument) { return argument[0] != '-' || !argument[1]; }

/* Finds the next argument that holds options. */
static _Bool advance(int count, void *arguments, _Bool passes_operands)
{
	if (end > optind)
		first = end = optind;
	gather(arguments);
	while (passes_operands && optind < count && is_operand(ARGUMENT(optind)))
		end = ++optind;
	if (optind < count && strcmp(ARGUMENT(optind), "--") == 0) {
		optind++;
		gather(arguments);
	} else if (optind < count && !is_operand(ARGUMENT(optind))) {
		letters = ARGUMENT(optind) + 1;
		return 1;
	}
	optind = first;
	return 0;
}

enum { NO_ARGUMENT, REQUIRED_ARGUMENT };

/* Each field of a `struct option` starts a word. */
enum { NAME, KIND, FLAG, VALUE, FIELDS };

#define NAME_OF(option) ((const char *)POINTER_AT(option, NAME))
#define KIND_OF(option) (*(const int *)WORD_AT(option, KIND))
#define FLAG_OF(option) ((int *)POINTER_AT(option, FLAG))
#define VALUE_OF(option) (*(const int *)WORD_AT(option, VALUE))

/* The option of this name, or else the only one whose name starts so. */
static const char *find(const char *options, const char *name, size_t length)
{
	const char *found = NULL;
	_Bool is_ambiguous = 0;

	for (const char *option = options; NAME_OF(option); option = WORD_AT(option, FIELDS)) {
		if (strncmp(NAME_OF(option), name, length) != 0)
			continue;
		if (!NAME_OF(option)[length])
			return option;
		if (!found)
			found = option;
		is_ambiguous |= KIND_OF(found) != KIND_OF(option) || FLAG_OF(found) != FLAG_OF(option) || VALUE_OF(found) != VALUE_OF(option);
	}
	return is_ambiguous ? NULL : found;
}

static int long_option(int count, void *arguments, const char *known, const char *options, int *index)
{
	char *name = ARGUMENT(optind++) + 2, *end = name + strcspn(name, "=");
	const char *option = find(options, name, end - name);
	_Bool lacks_argument = option && KIND_OF(option) == REQUIRED_ARGUMENT && !*end && optind == count;

	letters = "";
	if (!option || lacks_argument || (KIND_OF(option) == NO_ARGUMENT && *end)) {
		if (opterr && *known != ':')
			fprintf(stderr, "%s: invalid option '--%s'\n", ARGUMENT(0), name);
		optopt = option ? VALUE_OF(option) : 0;
		return lacks_argument && *known == ':' ? ':' : '?';
	}
	STORE_POINTER(&optarg, *end ? end + 1 : KIND_OF(option) == REQUIRED_ARGUMENT ? ARGUMENT(optind++) : NULL);
	if (index)
		*index = (option - options) / (FIELDS * __qsym_word_size());
	return FLAG_OF(option) ? *FLAG_OF(option) = VALUE_OF(option), 0 : VALUE_OF(option);
}

static int next_option(int count, void *arguments, const char *known, _Bool passes_operands, const char *options, int *index)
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
	STORE_POINTER(&optarg, NULL);
	if (!*letters && !advance(count, arguments, passes_operands))
		return -1;
	if (options && letters == ARGUMENT(optind) + 1 && *letters == '-')
		return long_option(count, arguments, known, options, index);
	letter = *letters++;
	optind += !*letters;
	if (letter == ':' || letter == ';' || !(entry = strchr(known, letter))) {
		if (opterr && *known != ':')
			fprintf(stderr, "%s: invalid option -- '%c'\n", ARGUMENT(0), letter);
		return optopt = letter, '?';
	}
	if (entry[1] == ':' && *letters) {
		STORE_POINTER(&optarg, letters);
		letters = "";
		optind++;
	} else if (entry[1] == ':' && entry[2] != ':') {
		if (optind == count) {
			if (opterr && *known != ':')
				fprintf(stderr, "%s: option requires an argument -- '%c'\n", ARGUMENT(0), letter);
			return optopt = letter, *known == ':' ? ':' : '?';
		}
		STORE_POINTER(&optarg, ARGUMENT(optind++));
	}
	return letter;
}

int getopt(int count, void *arguments, const char *known) { return next_option(count, arguments, known, 1, NULL, NULL); }
int __posix_getopt(int count, void *arguments, const char *known) { return next_option(count, arguments, known, 0, NULL, NULL); }

int getopt_long(int count, void *arguments, const char *known, const char *options, int *index)
{
	return next_option(count, arguments, known, 1, options, index);
}
