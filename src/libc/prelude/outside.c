/* What many members share of the world outside. */
#include "outside.h"

enum interruption (*__qsym_interrupt)(void);

char *__qsym_ask_name(const char *what, const char *usual, size_t size)
{
	char *name = (__qsym_answered(), __qsym_outside_string(what, NULL, usual));

	__qsym_assume(strlen(name) - 1 < size - 1);
	return name;
}
