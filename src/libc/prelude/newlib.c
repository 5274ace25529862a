/* The classes of the C locale, laid out as the macros of newlib and picolibc expect: indexed from -1 to 255. */

enum { UPPER = 0x1, LOWER = 0x2, DIGIT = 0x4, SPACE = 0x8, PUNCT = 0x10, CNTRL = 0x20, HEX_LETTER = 0x40, BLANK = 0x80 };

#define IN(c, low, high) ((c) >= (low) && (c) <= (high))
#define IS_ALNUM(c) (IN((c) | 32, 'a', 'z') || IN(c, '0', '9'))
/* A tab is not `BLANK` here, since `isprint` looks at that bit too. */
#define CLASSES(c) ( \
	UPPER * IN(c, 'A', 'Z') | LOWER * IN(c, 'a', 'z') | DIGIT * IN(c, '0', '9') | SPACE * ((c) == ' ' || IN(c, '\t', '\r')) | \
	PUNCT * (IN(c, '!', '~') && !IS_ALNUM(c)) | CNTRL * !IN(c, ' ', '~') | HEX_LETTER * IN((c) | 32, 'a', 'f') | BLANK * ((c) == ' '))
#define FOUR(c) CLASSES(c), CLASSES(c + 1), CLASSES(c + 2), CLASSES(c + 3)
#define SIXTEEN(c) FOUR(c), FOUR(c + 4), FOUR(c + 8), FOUR(c + 12)
#define SIXTY_FOUR(c) SIXTEEN(c), SIXTEEN(c + 16), SIXTEEN(c + 32), SIXTEEN(c + 48)

const unsigned char _ctype_[257] = {[1] = SIXTY_FOUR(0), SIXTY_FOUR(64)};
