/* The classes of wide characters. In the C locale only ASCII has any. */
#include "wide.h"

/* As libc/unicode.rs has them. */
enum property { IS_LETTER, IS_UPPER, IS_LOWER, IS_SPACE, IS_PRINTABLE, AS_UPPER, AS_LOWER, WIDTH };
unsigned __qsym_unicode(unsigned character, enum property);

int isalnum(int), isalpha(int), isblank(int), iscntrl(int), isgraph(int), islower(int), isprint(int), ispunct(int), isspace(int), isupper(int);
int toupper(int), tolower(int);

#define HAS(property) __qsym_unicode(character, property)
#define CLASS(name, beyond) \
	int isw##name(unsigned character) { return character < 0x80 ? is##name(character) : __qsym_is_utf8() && (beyond); }

CLASS(alpha, HAS(IS_LETTER))
CLASS(alnum, HAS(IS_LETTER))
CLASS(upper, HAS(IS_UPPER))
CLASS(lower, HAS(IS_LOWER))
CLASS(space, HAS(IS_SPACE))
CLASS(blank, HAS(IS_SPACE) & HAS(IS_PRINTABLE))
CLASS(cntrl, (character < 0xa0) | (character - 0x2028 < 2))
CLASS(print, HAS(IS_PRINTABLE))
CLASS(graph, HAS(IS_PRINTABLE) & !HAS(IS_SPACE))
CLASS(punct, HAS(IS_PRINTABLE) & !HAS(IS_SPACE) & !HAS(IS_LETTER))

int iswdigit(unsigned character) { return character - '0' < 10; }
int iswxdigit(unsigned character) { return iswdigit(character) | ((character | 32) - 'a' < 6); }
unsigned towupper(unsigned character) { return character < 0x80 ? toupper(character) : __qsym_is_utf8() ? HAS(AS_UPPER) : character; }
unsigned towlower(unsigned character) { return character < 0x80 ? tolower(character) : __qsym_is_utf8() ? HAS(AS_LOWER) : character; }
int wcwidth(unsigned character) { return !character ? 0 : !iswprint(character) ? -1 : character < 0x80 ? 1 : HAS(WIDTH); }

int wcswidth(const int *string, size_t most)
{
	int total = 0, width;

	for (; most && *string; most--, total += width)
		if ((width = wcwidth(*string++)) < 0)
			return -1;
	return total;
}

static const struct {
	char name[8];
	int (*holds)(unsigned);
} classes[] = {
	{"alnum", iswalnum}, {"alpha", iswalpha}, {"blank", iswblank}, {"cntrl", iswcntrl}, {"digit", iswdigit}, {"graph", iswgraph},
	{"lower", iswlower}, {"print", iswprint}, {"punct", iswpunct}, {"space", iswspace}, {"upper", iswupper}, {"xdigit", iswxdigit},
};

size_t wctype(const char *name)
{
	for (size_t at = 0; at < COUNT(classes); at++)
		if (strcmp(name, classes[at].name) == 0)
			return at + 1;
	return 0;
}

int iswctype(unsigned character, size_t class) { return class && classes[class - 1].holds(character); }
