/* Functions that walk along a pointer input. Those named bad_ overrun something, and the rest do not. */
typedef unsigned long size_t;
size_t strlen(const char *);

size_t bad_escape(const char *s) {
	size_t n = 0;
	for (; *s; s++, n++)
		if (*s == '\\')
			s++;
	return n;
}

size_t escape(const char *s) {
	size_t n = 0;
	for (; *s; s++, n++)
		if (*s == '\\' && s[1])
			s++;
	return n;
}

size_t bad_words(const char *s) {
	size_t n = 0;
	for (; *s != '\0'; s++, n++)
		while (*s && *s != ' ')
			s++;
	return n;
}

size_t bad_percent(const char *s) {
	size_t n = 0;
	char c;
	for (int i = 0; (c = s[i]) != 0; i++)
		if (c == '%')
			n += s[i + 2] == '0';
	return n;
}

size_t bad_copy(const char *s) {
	char word[64];
	size_t n = 0;
	for (; *s; s++)
		if (*s != ' ')
			word[n++] = *s;
	return n ? word[0] : 0;
}

size_t copy(const char *s) {
	char word[12];
	size_t n = 0;
	for (; *s; s++)
		if (n != sizeof word)
			word[n++] = *s;
	return n ? word[0] : 0;
}

size_t counted(const char *p, size_t n) {
	size_t i = 0;
	for (; i < n && p[i]; i++)
		if (p[i] == '\\')
			i++;
	return i;
}

size_t zeros(const char *p, size_t n) {
	size_t found = 0;
	while (n--)
		found += *p++ == 0;
	return found;
}

struct record {
	char used, weight;
};

int records(const struct record *r) {
	int sum = 0;
	for (; r->used; r++)
		sum += r->weight;
	return sum;
}

size_t pair(const char *s) {
	const char *at = s;
	while (*at)
		at++;
	for (at++; *at; at++)
		;
	return at - s;
}

int masked(const char *s, const char *mask) {
	int sum = 0;
	for (int i = 0; s[i]; i++)
		sum += s[i] & mask[i];
	return sum;
}

void split(char *s) {
	for (; *s; s++)
		if (*s == ',')
			*s = 0;
}

void append(char *to, const char *from) {
	while (*to)
		to++;
	while ((*to++ = *from++))
		;
}

int bad_histogram(const char *s) {
	int counts[128] = {0};
	for (; *s; s++)
		counts[(unsigned char)*s]++;
	return counts['a'];
}
