#include "prelude.h"

char *strtok_r(char *string, const char *separators, void *rest)
{
	char *token = string ? string : LOAD_POINTER(rest), *end;

	token += strspn(token, separators);
	if (!*token) {
		STORE_POINTER(rest, token);
		return NULL;
	}
	end = token + strcspn(token, separators);
	if (*end)
		*end++ = 0;
	STORE_POINTER(rest, end);
	return token;
}

char *strtok(char *string, const char *separators)
{
	static char *rest;

	return strtok_r(string, separators, &rest);
}

char *strsep(void *rest, const char *separators)
{
	char *token = LOAD_POINTER(rest), *end;

	if (!token)
		return NULL;
	end = token + strcspn(token, separators);
	STORE_POINTER(rest, NULL);
	if (*end) {
		*end = 0;
		STORE_POINTER(rest, end + 1);
	}
	return token;
}
