/* Hare's `os` keeps the environment in a slice of its own. A variable is added to that when it is first asked for. */
#include "outside.h"

struct slice {
	char *data;
	size_t length, capacity;
};

void ask(const struct slice *, struct slice *) __asm__("qsym.ask_variable");
_Bool ensure(struct slice *, size_t) __asm__("rt.ensure");
void *allocate(size_t) __asm__("rt.malloc");
int memcmp(const void *, const void *, size_t);

static _Bool has(const struct slice *entries, size_t count, const struct slice *name)
{
	for (; count; count--, entries++)
		if (entries->length > name->length && entries->data[name->length] == '=' && memcmp(entries->data, name->data, name->length) == 0)
			return 1;
	return 0;
}

void ask(const struct slice *name, struct slice *environment)
{
	static struct slice *asked;
	static size_t count;
	size_t length;
	char *text, *value;

	if (!IS_OPEN_WORLD() || has((struct slice *)environment->data, environment->length, name) || has(asked, count, name))
		return;
	asked = asked ? asked : __qsym_reserve(1 << 20);
	text = memcpy(__qsym_reserve(name->length + 1), name->data, name->length);
	value = __qsym_outside_number("is set", "", 0) ? __qsym_outside_string("variable", "", "") : NULL;
	__qsym_found_variable(text, value);
	text[name->length] = '=';
	asked[count++] = (struct slice){text, name->length + 1};
	if (!value)
		return;
	length = __qsym_each(strlen(value));
	__qsym_assuming("a variable's value is ASCII");
	for (size_t at = 0; at < length; at++)
		__qsym_assume(value[at] >= 0);
	text = memcpy(allocate(name->length + 1 + length), text, name->length + 1);
	memcpy(text + name->length + 1, value, length);
	length += name->length + 1;
	environment->length++;
	ensure(environment, sizeof *name);
	((struct slice *)environment->data)[environment->length - 1] = (struct slice){text, length, length};
}
