/* Compiles POSIX regular expressions, with glibc's extensions and its reading of what POSIX leaves open. */
#include "regex.h"

enum { MOST_REPEATS = 0x7fff };

struct parser {
	const char *text;
	int flags, error, groups, depth;
	/* A bit for each group that has been closed. */
	unsigned closed;
};

size_t strlcpy(char *, const char *, size_t);

static struct node *fail(struct parser *parser, int error) { return parser->error = parser->error ? parser->error : error, NULL; }

static struct node *new_node(int kind, int value)
{
	struct node *node = __qsym_reserve(sizeof *node);

	*node = (struct node){kind, value};
	return node;
}

/* The length of the operator if it is next. A basic expression puts a backslash before these. */
static int operator_at(const struct parser *parser, const char *text, char operator)
{
	return parser->flags & EXTENDED || operator == '*' ? *text == operator : 2 * (*text == '\\' && text[1] == operator);
}

static _Bool take(struct parser *parser, char operator)
{
	int length = operator_at(parser, parser->text, operator);

	parser->text += length;
	return length;
}

static _Bool ends_sequence(const struct parser *parser, const char *text)
{
	return !*text || operator_at(parser, text, '|') || (parser->depth && operator_at(parser, text, ')'));
}

static struct node *parse_either(struct parser *);

static struct node *bracket_node(struct parser *parser, const char *text, const char **end)
{
	struct bracket bracket = {text};
	struct node *node = new_node(BRACKET, 0);

	if (!*text || (*text == '^' && !text[1]))
		return fail(parser, BADPAT);
	__qsym_in_bracket(&bracket, 0);
	node->bracket = memcpy(__qsym_reserve(bracket.text - text + 1), text, bracket.text - text);
	*end = bracket.text;
	return bracket.error ? fail(parser, bracket.error) : node;
}

static struct node *parse_escape(struct parser *parser)
{
	char byte = *parser->text++;
	const char *end;

	switch (byte) {
	case 0: return parser->text--, fail(parser, EESCAPE);
	case 'w': return bracket_node(parser, "_[:alnum:]]", &end);
	case 'W': return bracket_node(parser, "^_[:alnum:]]", &end);
	case 's': return bracket_node(parser, "[:space:]]", &end);
	case 'S': return bracket_node(parser, "^[:space:]]", &end);
	case 'b': case 'B': case '<': case '>': case '`': case '\'': return new_node(EDGE, byte);
	}
	if (byte - (unsigned)'1' >= 9)
		return new_node(BYTE, byte);
	return parser->closed >> (byte - '0') & 1 ? new_node(BACK_REFERENCE, __qsym_each(byte - '0')) : fail(parser, ESUBREG);
}

static struct node *parse_atom(struct parser *parser, _Bool is_first)
{
	_Bool is_extended = parser->flags & EXTENDED;
	struct node *node;
	char byte;

	if (take(parser, '(')) {
		node = new_node(GROUP, ++parser->groups);
		parser->depth++;
		node->inner = parse_either(parser);
		parser->depth--;
		parser->closed |= node->value < 10 ? 1 << node->value : 0;
		return take(parser, ')') ? node : fail(parser, EPAREN);
	}
	if (!is_extended && operator_at(parser, parser->text, ')'))
		return fail(parser, EPAREN);
	if (operator_at(parser, parser->text, '{') || (is_extended && (*parser->text == '*') | (*parser->text == '+') | (*parser->text == '?')))
		return fail(parser, BADRPT);
	switch (byte = *parser->text++) {
	case '.': return new_node(ANY, 0);
	case '[': return bracket_node(parser, parser->text, &parser->text);
	case '\\': return parse_escape(parser);
	case '^': return new_node(is_extended || is_first ? EDGE : BYTE, '^');
	case '$': return new_node(is_extended || ends_sequence(parser, parser->text) ? EDGE : BYTE, '$');
	}
	return new_node(BYTE, byte);
}

/* Negative if there is no digit. */
static int parse_count(struct parser *parser)
{
	int count = -1;

	while (*parser->text - (unsigned)'0' < 10)
		count = (count < 0 ? 0 : LEAST((size_t)count, MOST_REPEATS + 1ul)) * 10 + (*parser->text++ - '0');
	return count;
}

static void parse_interval(struct parser *parser, struct node *node)
{
	_Bool has_comma;

	node->least = node->most = parse_count(parser);
	if ((has_comma = *parser->text == ','))
		parser->text++, node->most = parse_count(parser);
	if (!take(parser, '}')) {
		while (*parser->text && !operator_at(parser, parser->text, '}'))
			parser->text++;
		fail(parser, *parser->text ? BADBR : EBRACE);
	} else if ((node->least < 0 && !has_comma) || (node->most >= 0 && node->least > node->most)) {
		fail(parser, BADBR);
	} else if (node->least > MOST_REPEATS || node->most > MOST_REPEATS) {
		fail(parser, BADPAT);
	}
	node->least += node->least < 0;
}

static struct node *parse_repeats(struct parser *parser, struct node *node)
{
	for (_Bool is_again = 0; !parser->error && node->kind != EDGE; is_again = 1) {
		struct node repeat = {REPEAT, .most = -1, .inner = node};

		if (is_again && !(parser->flags & EXTENDED) && (*parser->text == '*' || operator_at(parser, parser->text, '{')))
			return fail(parser, BADRPT);
		if (take(parser, '+'))
			repeat.least = 1;
		else if (take(parser, '?'))
			repeat.most = 1;
		else if (take(parser, '{'))
			parse_interval(parser, &repeat);
		else if (!take(parser, '*'))
			break;
		*(node = new_node(REPEAT, 0)) = repeat;
	}
	return node;
}

static struct node *parse_either(struct parser *parser)
{
	struct node *first = NULL, **link = &first, *either;
	unsigned closed_before = parser->closed, closed_in_first;

	while (!parser->error && !ends_sequence(parser, parser->text))
		if ((*link = parse_repeats(parser, parse_atom(parser, !first))))
			link = &(*link)->next;
	if (parser->error || !take(parser, '|'))
		return first;
	closed_in_first = parser->closed;
	parser->closed = closed_before;
	either = new_node(EITHER, 0);
	either->inner = first;
	either->other = parse_either(parser);
	parser->closed |= closed_in_first;
	return either;
}

int regcomp(struct regex *regex, const char *pattern, int flags)
{
	struct parser parser = {pattern, flags};
	struct node *tree = parse_either(&parser);

	*regex = (struct regex){.flags = flags, .groups = parser.groups};
	if (parser.error)
		return parser.error;
	if (!(regex->tree = malloc(sizeof tree)))
		return ESPACE;
	*regex->tree = tree;
	return 0;
}

void regfree(struct regex *regex)
{
	free(regex->tree);
	regex->tree = NULL;
}

size_t regerror(unsigned code, const struct regex *regex, char *text, size_t size)
{
	static const char *const messages[] = {
		"Success", "No match", "Invalid regular expression", "Invalid collation character", "Invalid character class name",
		"Trailing backslash", "Invalid back reference", "Unmatched [, [^, [:, [., or [=", "Unmatched ( or \\(", "Unmatched \\{",
		"Invalid content of \\{\\}", "Invalid range end", "Memory exhausted", "Invalid preceding regular expression",
	};

	return strlcpy(text, messages[code < COUNT(messages) ? code : BADPAT], size) + 1;
}
