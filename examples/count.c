/* Counts the fields of a line such as `a,"b,c",d`. Neither function needs a harness. */
typedef unsigned long size_t;

size_t count(const char *s) {
	size_t fields = 1;
	for (; *s; s++) {
		if (*s == '"')
			while (s[1] && *++s != '"')
				;
		else if (*s == ',')
			fields++;
	}
	return fields;
}

/* A quote that is never closed takes this one past the terminator. */
size_t count_buggy(const char *s) {
	size_t fields = 1;
	for (; *s; s++) {
		if (*s == '"')
			while (*++s != '"')
				;
		else if (*s == ',')
			fields++;
	}
	return fields;
}
