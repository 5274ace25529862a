/* Each class and change of case, as a macro and as a function, for every value that glibc takes. */
#include <ctype.h>
#include <stdio.h>

static int (*const functions[])(int) = {
	isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace, isupper, isxdigit,
};

int main(void)
{
	for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
		for (int c = -128; c < 256; c++)
			if (!functions[i](c) != !functions[i](c - (c > -128)))
				printf("%d ", c);
		putchar('\n');
	}
	for (int c = -128; c < 256; c++)
		printf("%x,%d,%d,%d,%d%c", (*__ctype_b_loc())[c], tolower(c) - c, toupper(c) - c, _tolower(c) - c,
			_toupper(c) - c, c & 7 ? ' ' : '\n');
	putchar('\n');
	return 0;
}
