/* The parts of a file's name. */
#include "prelude.h"

char *strrchr(const char *, int);

/* The length without the last slashes, or without what follows them. */
static size_t trimmed(const char *path, size_t length, _Bool slashes)
{
	while (length && (path[length - 1] == '/') == slashes)
		length--;
	return length;
}

char *basename(char *path)
{
	char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* What `basename` is under libgen.h. */
char *__xpg_basename(char *path)
{
	size_t end;

	if (!path || !*path)
		return ".";
	if (!(end = trimmed(path, strlen(path), 1)))
		return path + strlen(path) - 1;
	if (path[end])
		path[end] = 0;
	return basename(path);
}

char *dirname(char *path)
{
	size_t length = path ? strlen(path) : 0, end = trimmed(path, length, 1);
	size_t slashes = end ? trimmed(path, end, 0) : length;

	if (!slashes)
		return ".";
	end = trimmed(path, slashes, 1);
	/* POSIX lets exactly two leading slashes mean something else than one. */
	path[end ? end : slashes == 2 ? 2 : 1] = 0;
	return path;
}
