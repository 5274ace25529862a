/* Bracket expressions, and the patterns of the shell. */
#include "patterns.h"

const unsigned short **__ctype_b_loc(void);

/* The bits that `ctype.c` has for the class whose name starts here; zero if there is none. */
static unsigned class_at(const char *name, size_t length)
{
	static const char names[][7] = {"blank", "cntrl", "punct", "alnum", "upper", "lower", "alpha", "digit", "xdigit", "space", "print", "graph"};

	for (int at = 0; at < COUNT(names); at++)
		if (length == strlen(names[at]) && strncmp(name, names[at], length) == 0)
			return 1 << (at < 4 ? at : at + 4);
	return 0;
}

static _Bool fail(struct bracket *bracket, int error) { return bracket->error = error, 0; }

/* Reads a byte, or what stands for one. A class gives its bits instead. */
static unsigned char take_member(struct bracket *bracket, unsigned *class)
{
	const char *text = bracket->text, *end = text + 2;

	*class = 0;
	if (*text == '[' && (text[1] == ':') | (text[1] == '.') | (text[1] == '=')) {
		while (*end && !(*end == text[1] && end[1] == ']'))
			end++;
		if (*end) {
			bracket->text = end + 2;
			if (text[1] == ':')
				return (*class = class_at(text + 2, end - text - 2)) || fail(bracket, ECTYPE);
			return end == text + 3 ? text[2] : fail(bracket, ECOLLATE);
		}
		if (!bracket->is_of_shell)
			return fail(bracket, EBRACK);
	}
	if (bracket->has_escapes && *text == '\\')
		text++;
	if (!*text)
		return fail(bracket, EBRACK);
	bracket->text = text + 1;
	return *text;
}

_Bool __qsym_in_bracket(struct bracket *bracket, unsigned char byte)
{
	unsigned char lower = bracket->ignores_case ? LOWER(byte) : byte, upper = bracket->ignores_case ? UPPER(byte) : byte;
	_Bool is_negated = *bracket->text == '^' || (bracket->is_of_shell && *bracket->text == '!'), is_member = 0;

	bracket->text += is_negated;
	do {
		unsigned class, other_class = 0;
		unsigned char low = take_member(bracket, &class), high = low;

		if (!bracket->error && *bracket->text == '-' && bracket->text[1] != ']' && !(class && bracket->is_of_shell)) {
			bracket->text++;
			high = take_member(bracket, &other_class);
			if (!bracket->error && !bracket->is_of_shell && (class || other_class || low > high || (*bracket->text == '-' && bracket->text[1] != ']')))
				fail(bracket, BAD_RANGE);
		}
		if (bracket->error)
			return 0;
		if (class)
			is_member |= (((*__ctype_b_loc())[lower] | (*__ctype_b_loc())[upper]) & class) != 0;
		else
			is_member |= ((low <= lower) & (lower <= high)) | ((low <= upper) & (upper <= high));
	} while (*bracket->text != ']');
	bracket->text++;
	return is_member != is_negated;
}

enum { PATHNAME = 1, NOESCAPE = 2, PERIOD = 4, LEADING_DIR = 8, CASEFOLD = 16 };

static _Bool matches(const char *pattern, const char *name, const char *start, int flags)
{
	for (;; name++) {
		_Bool is_hidden = flags & PERIOD && *name == '.' && (name == start || (flags & PATHNAME && name[-1] == '/'));
		_Bool is_wild = *name && !is_hidden && !(flags & PATHNAME && *name == '/');
		struct bracket bracket = {pattern + 1, flags & CASEFOLD, 1, !(flags & NOESCAPE)};
		char wanted = *pattern++;
		_Bool is_member;

		switch (wanted) {
		case 0:
			return !*name || (flags & LEADING_DIR && *name == '/');
		case '*':
			return !is_hidden && (matches(pattern, name, start, flags) || (is_wild && matches(pattern - 1, name + 1, start, flags)));
		case '?':
			if (!is_wild)
				return 0;
			continue;
		case '[':
			is_member = __qsym_in_bracket(&bracket, *name);
			if (bracket.error == EBRACK)
				break;
			if (!is_wild || !is_member)
				return 0;
			pattern = bracket.text;
			continue;
		case '\\':
			if (bracket.has_escapes && !(wanted = *pattern++))
				return 0;
		}
		if (flags & CASEFOLD ? LOWER(wanted) != LOWER(*name) : wanted != *name)
			return 0;
	}
}

int fnmatch(const char *pattern, const char *name, int flags) { return matches(pattern, name, name, flags) ? 0 : NOMATCH; }
