/* The environment. A variable that it does not list is an input, which is made when it is first asked for. */
#include "outside.h"

enum { MOST_VARIABLES = 1 << 16 };

/* The `envp` of `main`, which has those of `--env` and room for some more. */
void *__qsym_first_environment(void);

void *environ;
#define LIST LOAD_POINTER(&environ)

static _Bool has_started, is_complete;

/* Those that have been asked for or removed, and that `environ` does not list. */
static struct variable {
	struct variable *older;
	char *name, *value;
} *newest;

static void start(void)
{
	if (!has_started)
		STORE_POINTER(&environ, __qsym_first_environment());
	has_started = 1;
}

static size_t count(void)
{
	size_t count = 0;

	while (LIST && POINTER_AT(LIST, count))
		count++;
	return count;
}

static char *join(const char *name, const char *value)
{
	size_t length = strlen(name), more = strlen(value);
	char *entry = memcpy(__qsym_reserve(length + more + 2), name, length);

	entry[length] = '=';
	memcpy(entry + length + 1, value, more);
	return entry;
}

/* Runs before a program that may go through the list itself. */
void __qsym_list_variables(void)
{
	enum { SPARE = 64 };
	char name[16];

	start();
	for (int added = 0; added < SPARE && __qsym_happens(VARIABLE, 1); added++) {
		char *value = __qsym_outside_string("variable", "", "");

		snprintf(name, sizeof name, "OTHER%d", added + 1);
		__qsym_found_variable(name, value);
		STORE_POINTER(WORD_AT(LIST, count()), join(name, value));
	}
}

/* The place in the list that points to the variable. */
static char *listed(const char *name, size_t length)
{
	const char *entry;

	for (char *place = (start(), LIST); place && (entry = LOAD_POINTER(place)); place = WORD_AT(place, 1))
		if (strncmp(entry, name, length) == 0 && entry[length] == '=')
			return place;
	return NULL;
}

static struct variable *unlisted(const char *name)
{
	struct variable *variable = newest;

	while (variable && strcmp(variable->name, name) != 0)
		variable = variable->older;
	return variable;
}

static char *remember(const char *name, char *value)
{
	struct variable *variable = __qsym_reserve(sizeof *variable);

	*variable = (struct variable){newest, memcpy(__qsym_reserve(strlen(name) + 1), name, strlen(name)), value};
	return (newest = variable)->value;
}

/* For the library's own use, which asks the world for none. */
char *__qsym_known_variable(const char *name)
{
	char *place = listed(name, strlen(name)), *value;

	if (!place)
		return NULL;
	value = (char *)LOAD_POINTER(place) + strlen(name) + 1;
	__qsym_found_variable(name, value);
	return value;
}

char *getenv(const char *name)
{
	char *value = __qsym_known_variable(name);
	struct variable *variable = value ? NULL : unlisted(name);

	if (value || is_complete || !*name)
		return value;
	if (variable) {
		value = variable->value;
	} else {
		value = remember(name, __qsym_outside_number("is set", name, 0) ? __qsym_outside_string("variable", name, "") : NULL);
		__qsym_found_variable(name, value);
	}
	if (!value)
		__qsym_lacked();
	return value;
}

char *secure_getenv(const char *name) { return getenv(name); }

static _Bool is_invalid(const char *name) { return (!name || !*name || strchr(name, '=')) && (errno = EINVAL); }

static int put(char *entry, size_t length)
{
	static void *own;
	char *place = listed(entry, length);
	size_t used = count(), word = __qsym_word_size();

	if (place)
		return STORE_POINTER(place, entry), 0;
	if (!own || LIST != own)
		STORE_POINTER(&environ, own = memcpy(__qsym_reserve(MOST_VARIABLES * word), LIST, used * word));
	STORE_POINTER(WORD_AT(own, used), entry);
	STORE_POINTER(WORD_AT(own, used + 1), NULL);
	return 0;
}

int setenv(const char *name, const char *value, int overwrites)
{
	if (is_invalid(name) || __qsym_fails("setenv", ENOMEM))
		return -1;
	return overwrites || !getenv(name) ? put(join(name, value), strlen(name)) : 0;
}

int unsetenv(const char *name)
{
	char *place;

	if (is_invalid(name))
		return -1;
	while ((place = listed(name, strlen(name))))
		memmove(place, WORD_AT(place, 1), WORD_AT(LIST, count()) - place);
	remember(name, NULL);
	return 0;
}

int putenv(char *entry)
{
	char *equals = strchr(entry, '=');

	return !equals ? unsetenv(entry) : __qsym_fails("setenv", ENOMEM) ? -1 : put(entry, equals - entry);
}

int clearenv(void) { return has_started = is_complete = 1, STORE_POINTER(&environ, NULL), 0; }
