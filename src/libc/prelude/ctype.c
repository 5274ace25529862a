/* The classes of the C locale, laid out as glibc's macros expect: indexed from -128 to 255. */

enum {
	BLANK = 0x1, CNTRL = 0x2, PUNCT = 0x4, ALNUM = 0x8, UPPER = 0x100, LOWER = 0x200,
	ALPHA = 0x400, DIGIT = 0x800, XDIGIT = 0x1000, SPACE = 0x2000, PRINT = 0x4000, GRAPH = 0x8000,
};

#define IN(c, low, high) ((c) >= (low) && (c) <= (high))
#define IS_ALPHA(c) IN((c) | 32, 'a', 'z')
#define IS_ALNUM(c) (IS_ALPHA(c) || IN(c, '0', '9'))
#define CLASSES(c) ( \
	BLANK * ((c) == ' ' || (c) == '\t') | CNTRL * !IN(c, ' ', '~') | PUNCT * (IN(c, '!', '~') && !IS_ALNUM(c)) | \
	ALNUM * IS_ALNUM(c) | UPPER * IN(c, 'A', 'Z') | LOWER * IN(c, 'a', 'z') | ALPHA * IS_ALPHA(c) | \
	DIGIT * IN(c, '0', '9') | XDIGIT * (IN(c, '0', '9') || IN((c) | 32, 'a', 'f')) | \
	SPACE * ((c) == ' ' || IN(c, '\t', '\r')) | PRINT * IN(c, ' ', '~') | GRAPH * IN(c, '!', '~'))
#define FOUR(c) CLASSES(c), CLASSES(c + 1), CLASSES(c + 2), CLASSES(c + 3)
#define SIXTEEN(c) FOUR(c), FOUR(c + 4), FOUR(c + 8), FOUR(c + 12)
#define SIXTY_FOUR(c) SIXTEEN(c), SIXTEEN(c + 16), SIXTEEN(c + 32), SIXTEEN(c + 48)

static const unsigned short character_classes[384] = {[128] = SIXTY_FOUR(0), SIXTY_FOUR(64)};
static const unsigned short *classes = character_classes + 128;

const unsigned short **__ctype_b_loc(void) { return &classes; }

int isalnum(int c) { return classes[c] & ALNUM; }
int isalpha(int c) { return classes[c] & ALPHA; }
int isblank(int c) { return classes[c] & BLANK; }
int iscntrl(int c) { return classes[c] & CNTRL; }
int isdigit(int c) { return classes[c] & DIGIT; }
int isgraph(int c) { return classes[c] & GRAPH; }
int islower(int c) { return classes[c] & LOWER; }
int isprint(int c) { return classes[c] & PRINT; }
int ispunct(int c) { return classes[c] & PUNCT; }
int isspace(int c) { return classes[c] & SPACE; }
int isupper(int c) { return classes[c] & UPPER; }
int isxdigit(int c) { return classes[c] & XDIGIT; }
int isascii(int c) { return (c & ~0x7f) == 0; }
int toascii(int c) { return c & 0x7f; }
