/* An environment that starts empty. */
#include "prelude.h"

static struct variable {
	struct variable *older;
	char *name, *value;
} *newest;

static char *copy(const char *string) { return strcpy(__qsym_reserve(strlen(string) + 1), string); }

char *getenv(const char *name)
{
	__qsym_assuming("the environment starts empty");
	/* Checks the name even when there is nothing to compare it with. */
	strlen(name);
	for (struct variable *variable = newest; variable; variable = variable->older)
		if (strcmp(variable->name, name) == 0)
			return variable->value;
	return NULL;
}

char *secure_getenv(const char *name) { return getenv(name); }

static int assign(const char *name, char *value, int overwrites)
{
	if (!name || !*name || strchr(name, '='))
		return errno = EINVAL, -1;
	if (overwrites || !getenv(name)) {
		struct variable *variable = __qsym_reserve(sizeof *variable);

		*variable = (struct variable){newest, copy(name), value};
		newest = variable;
	}
	return 0;
}

int setenv(const char *name, const char *value, int overwrites) { return assign(name, copy(value), overwrites); }
int unsetenv(const char *name) { return assign(name, NULL, 1); }
