/* A recursive-descent parser for JSON without escapes or fractions. */
#include "harness.h"
#ifndef N
#define N 6
#endif

static const char *at;

static void space(void) {
	while (*at == ' ' || *at == '\n')
		at++;
}

static int word(const char *rest) {
	while (*rest)
		if (*at++ != *rest++)
			return 0;
	return 1;
}

static int string(void) {
	if (*at++ != '"')
		return 0;
	for (; *at != '"'; at++)
		if (*at < ' ')
			return 0;
	at++;
	return 1;
}

static int value(void);

static int members(char close) {
	at++;
	space();
	if (*at != close)
		for (;; at++) {
			if (close == '}') {
				space();
				if (!string())
					return 0;
				space();
				if (*at++ != ':')
					return 0;
			}
			if (!value())
				return 0;
			space();
			if (*at != ',')
				break;
		}
	return *at++ == close;
}

static int value(void) {
	space();
	if (*at == '[')
		return members(']');
	if (*at == '{')
		return members('}');
	if (*at == '"')
		return string();
	if (*at == 't')
		return word("true");
	if (*at == 'n')
		return word("null");
	if (*at == '-')
		at++;
	if (*at < '0')
		return 0;
	if (*at > '9')
		return 0;
	while ((unsigned char)(*at - '0') < 10)
		at++;
	return 1;
}

int main(void) {
	char text[N + 1];
	klee_make_symbolic(text, sizeof text, "text");
	text[N] = 0;
	at = text;
	return value();
}
