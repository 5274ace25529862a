/* The locales C and C.UTF-8, which differ only in how characters are encoded. */
#include "wide.h"

enum { LC_CTYPE, LC_ALL = 6, LAST_CATEGORY = 12 };

void __qsym_set_utf8(_Bool);
char *__qsym_known_variable(const char *);
char *strstr(const char *, const char *);

/* A bit for each category that has C.UTF-8. */
static unsigned categories;

/* What the environment says. Every locale with UTF-8 stands as this one. */
static const char *chosen_name(void)
{
	static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
	static const char *chosen;

	for (int at = 0; at < COUNT(variables); at++) {
		const char *name = __qsym_known_variable(variables[at]);

		if (name && *name)
			return strstr(name, ".UTF-8") || strstr(name, ".utf8") ? "C.UTF-8" : "C";
	}
	if (!chosen) {
		chosen = __qsym_outside_number("has UTF-8", "", 0) ? "C.UTF-8" : "C";
		__qsym_found_variable("LC_ALL", chosen);
	}
	return chosen;
}

char *setlocale(unsigned category, const char *name)
{
	unsigned bits;

	if (category > LAST_CATEGORY)
		return errno = EINVAL, NULL;
	bits = category == LC_ALL ? -1 : 1 << category;
	if (name && !*name)
		name = chosen_name();
	if (name && (strcmp(name, "C.UTF-8") == 0 || strcmp(name, "C.utf8") == 0))
		categories |= bits;
	else if (name && (strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0))
		categories &= ~bits;
	else if (name)
		return __qsym_assuming("the only locales are C and C.UTF-8"), __qsym_failed(), errno = ENOENT, NULL;
	__qsym_set_utf8(categories >> LC_CTYPE & 1);
	return categories & bits ? "C.UTF-8" : "C";
}

char *nl_langinfo(int item)
{
	enum { CODESET = 14 };

	if (item != CODESET)
		__qsym_unmodelled("this question to `nl_langinfo`");
	return __qsym_is_utf8() ? "UTF-8" : "ANSI_X3.4-1968";
}

void *localeconv(void)
{
	static struct {
		const char *strings[10];
		char numbers[14];
	} conventions = {{".", "", "", "", "", "", "", "", "", ""}, "\177\177\177\177\177\177\177\177\177\177\177\177\177\177"};

	return &conventions;
}
