/* Finds the leftmost match, and the longest there, by trying every way. Of those as long, the greediest gives the groups. */
#include "regex.h"

enum { NOT_AT_START = 1, NOT_AT_END = 2, STATES_RANGE = 4 };

struct span {
	int start, end;
};

struct search {
	const char *text;
	int length, flags, conditions;
	size_t count;
	/* The groups on the way that is being tried, and in the best match so far. The first is the whole. */
	struct span *groups, *best;
};

/* What is left to match once a sequence has ended within `node`. */
struct rest {
	const struct node *node;
	int start, rounds;
	const struct rest *outer;
};

static void match(struct search *, const struct node *, int at, const struct rest *);

static _Bool is_over(const struct search *search) { return search->best->end == search->length; }

static _Bool is_word(const struct search *search, int at)
{
	return at >= 0 && at < search->length && __qsym_in_bracket(&(struct bracket){"_[:alnum:]]"}, search->text[at]);
}

static _Bool is_edge(const struct search *search, char edge, int at)
{
	_Bool has_lines = search->flags & HAS_LINES;

	switch (edge) {
	case '^': return at ? has_lines && search->text[at - 1] == '\n' : !(search->conditions & NOT_AT_START);
	case '$': return at < search->length ? has_lines && search->text[at] == '\n' : !(search->conditions & NOT_AT_END);
	case '`': return !at;
	case '\'': return at == search->length;
	case '<': return !is_word(search, at - 1) & is_word(search, at);
	case '>': return is_word(search, at - 1) & !is_word(search, at);
	}
	return (is_word(search, at - 1) != is_word(search, at)) == (edge == 'b');
}

static _Bool are_alike(const struct search *search, char a, char b) { return search->flags & IGNORES_CASE ? LOWER(a) == LOWER(b) : a == b; }

static _Bool takes_byte(const struct search *search, const struct node *node, int at)
{
	char byte;

	if (at == search->length)
		return 0;
	byte = search->text[at];
	if (node->kind == BYTE)
		return are_alike(search, node->value, byte);
	if (search->flags & HAS_LINES && (node->kind == ANY || *node->bracket == '^') && byte == '\n')
		return 0;
	return node->kind == ANY || __qsym_in_bracket(&(struct bracket){node->bracket, search->flags & IGNORES_CASE}, byte);
}

static void repeat(struct search *search, const struct node *node, int at, int rounds, const struct rest *rest)
{
	if (rounds != node->most)
		match(search, node->inner, at, &(struct rest){node, at, rounds + 1, rest});
	if (rounds >= node->least)
		match(search, node->next, at, rest);
}

/* A repeat of single bytes needs no frame for each. */
static void repeat_bytes(struct search *search, const struct node *node, int at, const struct rest *rest)
{
	int count = 0;

	while (count != node->most && takes_byte(search, node->inner, at + count))
		count++;
	for (; count >= node->least; count--)
		match(search, node->next, at + count, rest);
}

static void finish(struct search *search, int at, const struct rest *rest)
{
	const struct node *node = rest ? rest->node : NULL;
	struct span earlier;

	if (!node) {
		if ((search->groups->end = at) > search->best->end)
			memcpy(search->best, search->groups, search->count * sizeof *search->best);
	} else if (node->kind == GROUP) {
		earlier = search->groups[node->value];
		search->groups[node->value] = (struct span){rest->start, at};
		match(search, node->next, at, rest->outer);
		search->groups[node->value] = earlier;
	} else if (node->kind == REPEAT && at > rest->start) {
		repeat(search, node, at, rest->rounds, rest->outer);
	} else if (node->kind == EITHER || rest->rounds <= MOST((size_t)node->least, 1ul)) {
		/* An empty round stands for all that are still needed, and counts only if none came before. */
		match(search, node->next, at, rest->outer);
	}
}

static void match(struct search *search, const struct node *node, int at, const struct rest *rest)
{
	struct span group;

	for (; !is_over(search); node = node->next) {
		if (!node) {
			finish(search, at, rest);
			return;
		}
		switch (node->kind) {
		case BYTE: case ANY: case BRACKET:
			if (!takes_byte(search, node, at++))
				return;
			break;
		case EDGE:
			if (!is_edge(search, node->value, at))
				return;
			break;
		case BACK_REFERENCE:
			if ((group = search->groups[node->value]).start < 0)
				return;
			while (group.start < group.end)
				if (at == search->length || !are_alike(search, search->text[group.start++], search->text[at++]))
					return;
			break;
		case REPEAT:
			node->inner->kind <= BRACKET ? repeat_bytes(search, node, at, rest) : repeat(search, node, at, 0, rest);
			return;
		default:
			match(search, node->inner, at, &(struct rest){node, at, 0, rest});
			if (node->kind == EITHER)
				match(search, node->other, at, &(struct rest){node, at, 0, rest});
			return;
		}
	}
}

int regexec(const struct regex *regex, const char *text, size_t wanted, struct span *spans, int conditions)
{
	size_t count = regex->groups + 1;
	int first = conditions & STATES_RANGE ? spans->start : 0, length = conditions & STATES_RANGE ? spans->end : strlen(text);
	struct span *groups = memset(__qsym_reserve(2 * count * sizeof *groups), -1, 2 * count * sizeof *groups);
	struct search search = {text, __qsym_each(length), regex->flags, conditions, count, groups, groups + count};
	_Bool is_found;

	for (groups->start = first; groups->start <= search.length && search.best->end < 0; groups->start++)
		match(&search, *regex->tree, groups->start, NULL);
	is_found = search.best->end >= 0;
	for (size_t at = 0; is_found && !(regex->flags & HAS_NO_GROUPS) && at < wanted; at++)
		spans[at] = at < count ? search.best[at] : (struct span){-1, -1};
	__qsym_release(groups);
	return is_found ? 0 : NOMATCH;
}
