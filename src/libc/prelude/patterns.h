#include "prelude.h"

/* The codes of `regcomp`. */
enum { NOMATCH = 1, BADPAT, ECOLLATE, ECTYPE, EESCAPE, ESUBREG, EBRACK, EPAREN, EBRACE, BADBR, BAD_RANGE, ESPACE, BADRPT };

struct bracket {
	/* What follows the `[`, and then what follows the `]`. */
	const char *text;
	_Bool ignores_case, is_of_shell, has_escapes;
	int error;
};

/* Whether the byte is in a bracket expression, unless that has an error. It forks on the expression, but not on the byte. */
_Bool __qsym_in_bracket(struct bracket *, unsigned char byte);

#define LOWER(byte) ((byte) | 32 * ((byte) - (unsigned)'A' < 26))
#define UPPER(byte) ((byte) & ~(32 * ((byte) - (unsigned)'a' < 26)))
