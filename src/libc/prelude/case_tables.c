/* What glibc's macros for `tolower` and `toupper` index, from -128 to 255. */

#define UNSIGNED(c) ((c) < -1 ? (c) + 256 : (c))
#define LOWER(c) ((c) >= 'A' && (c) <= 'Z' ? (c) + 32 : UNSIGNED(c))
#define UPPER(c) ((c) >= 'a' && (c) <= 'z' ? (c) - 32 : UNSIGNED(c))
#define FOUR(f, c) f(c), f(c + 1), f(c + 2), f(c + 3)
#define THIRTY_TWO(f, c) FOUR(f, c), FOUR(f, c + 4), FOUR(f, c + 8), FOUR(f, c + 12), \
	FOUR(f, c + 16), FOUR(f, c + 20), FOUR(f, c + 24), FOUR(f, c + 28)
#define THIRD(f, c) THIRTY_TWO(f, c), THIRTY_TWO(f, c + 32), THIRTY_TWO(f, c + 64), THIRTY_TWO(f, c + 96)

static const int lower_case[] = {THIRD(LOWER, -128), THIRD(LOWER, 0), THIRD(LOWER, 128)};
static const int upper_case[] = {THIRD(UPPER, -128), THIRD(UPPER, 0), THIRD(UPPER, 128)};
static const int *lower = lower_case + 128, *upper = upper_case + 128;

const int **__ctype_tolower_loc(void) { return &lower; }
const int **__ctype_toupper_loc(void) { return &upper; }
