#include "prelude.h"

char *strtok_r(char *string, const char *separators, char **rest)
{
	char *token = string ? string : *rest, *end;

	token += strspn(token, separators);
	if (!*token) {
		*rest = token;
		return NULL;
	}
	end = token + strcspn(token, separators);
	if (*end)
		*end++ = 0;
	*rest = end;
	return token;
}

char *strtok(char *string, const char *separators)
{
	static char *rest;

	return strtok_r(string, separators, &rest);
}

char *strsep(char **rest, const char *separators)
{
	char *token = *rest, *end;

	if (!token)
		return NULL;
	end = token + strcspn(token, separators);
	*rest = NULL;
	if (*end) {
		*end = 0;
		*rest = end + 1;
	}
	return token;
}
