/* Dates as text. */
#include "calendar.h"

const char __qsym_weekdays[][10] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
const char __qsym_months[][10] = {"January", "February", "March", "April", "May", "June", "July", "August",
	"September", "October", "November", "December"};

#define NAME(names, index) ((unsigned)(index) < sizeof names / sizeof *names ? names[index] : "?")

struct text {
	char *bytes;
	size_t size, length;
};

/* The length goes on counting when the bytes are full. */
static void put(struct text *text, const char *format, ...)
{
	size_t used = LEAST(text->length, text->size);
	va_list values;

	va_start(values, format);
	text->length += vsnprintf(text->bytes + used, text->size - used, format, values);
}

static void expand(struct text *, const char *format, const struct tm *);

/* What stands between the `%` and the letter. */
struct style {
	char padding;
	_Bool is_capital;
	int width;
};

static void put_number(struct text *text, struct style style, char padding, int width, long number)
{
	padding = style.padding ? style.padding : padding;
	width = MOST((size_t)style.width, (size_t)(padding == '-' ? 0 : width));
	/* The digits of a symbolic `int` cost the solver far less than those of a `long`. */
	if (number == (int)number)
		put(text, padding == '0' ? "%0*d" : "%*d", width, (int)number);
	else
		put(text, padding == '0' ? "%0*ld" : "%*ld", width, number);
}

static void put_word(struct text *text, struct style style, int most, const char *word)
{
	size_t start = text->length;

	put(text, "%*.*s", style.width, most, word);
	for (size_t at = start; style.is_capital && at < LEAST(text->length, text->size); at++)
		text->bytes[at] -= ('a' - 'A') * (text->bytes[at] - (unsigned)'a' < 26);
}

static int days_in(long year) { return 365 + ((year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))); }

/* The Thursday of the date's week decides its year in ISO 8601. Gives that day's number in it. */
static int thursday_of(const struct tm *date, long *year)
{
	int day = date->yearday + 3 - (date->weekday + 6) % 7;

	*year = (long)date->year + FIRST_YEAR;
	if (day < 0)
		return day + days_in(--*year);
	return day < days_in(*year) ? day : day - days_in((*year)++);
}

long timegm(struct tm *);

/* False for a letter that means nothing. */
static _Bool convert(struct text *text, char letter, struct style style, const struct tm *date)
{
	long offset, year = (long)date->year + FIRST_YEAR;
	struct tm copy;

	switch (letter) {
	case 'a': put_word(text, style, 3, NAME(__qsym_weekdays, date->weekday)); break;
	case 'A': put_word(text, style, -1, NAME(__qsym_weekdays, date->weekday)); break;
	case 'b': case 'h': put_word(text, style, 3, NAME(__qsym_months, date->month)); break;
	case 'B': put_word(text, style, -1, NAME(__qsym_months, date->month)); break;
	case 'c': expand(text, "%a %b %e %T %Y", date); break;
	case 'd': put_number(text, style, '0', 2, date->day); break;
	case 'D': case 'x': expand(text, "%m/%d/%y", date); break;
	case 'e': put_number(text, style, '_', 2, date->day); break;
	case 'F': expand(text, "%Y-%m-%d", date); break;
	case 'H': put_number(text, style, '0', 2, date->hour); break;
	case 'I': put_number(text, style, '0', 2, (date->hour + 11) % 12 + 1); break;
	case 'j': put_number(text, style, '0', 3, date->yearday + 1); break;
	case 'm': put_number(text, style, '0', 2, date->month + 1); break;
	case 'M': put_number(text, style, '0', 2, date->minute); break;
	case 'n': put(text, "\n"); break;
	case 'p': put(text, "%cM", 'A' + ('P' - 'A') * (date->hour > 11)); break;
	case 'r': expand(text, "%I:%M:%S %p", date); break;
	case 'R': expand(text, "%H:%M", date); break;
	case 'S': put_number(text, style, '0', 2, date->second); break;
	case 't': put(text, "\t"); break;
	case 'T': case 'X': expand(text, "%H:%M:%S", date); break;
	case 'u': put_number(text, style, '0', 1, (date->weekday + 6) % 7 + 1); break;
	case 'U': put_number(text, style, '0', 2, (date->yearday - date->weekday + 7) / 7); break;
	case 'w': put_number(text, style, '0', 1, date->weekday); break;
	case 'W': put_number(text, style, '0', 2, (date->yearday - (date->weekday + 6) % 7 + 7) / 7); break;
	case 'y': put_number(text, style, '0', 2, (date->year % 100 + 100) % 100); break;
	case 'Y': put_number(text, style, '0', 1, year); break;
	case 'z':
		offset = date->offset < 0 ? -date->offset : date->offset;
		if (date->is_summer >= 0)
			put(text, "%c%02ld%02ld", date->offset < 0 ? '-' : '+', offset / 3600, offset / 60 % 60);
		break;
	case 'Z': put_word(text, style, -1, date->zone ? date->zone : "UTC"); break;
	case '%': put(text, "%%"); break;
	case 'C': put_number(text, style, '0', 2, year / 100 - (year % 100 < 0)); break;
	case 'g': thursday_of(date, &year), put_number(text, style, '0', 2, (year % 100 + 100) % 100); break;
	case 'G': thursday_of(date, &year), put_number(text, style, '0', 1, year); break;
	case 'V': put_number(text, style, '0', 2, thursday_of(date, &year) / 7 + 1); break;
	case 'k': put_number(text, style, '_', 2, date->hour); break;
	case 'l': put_number(text, style, '_', 2, (date->hour + 11) % 12 + 1); break;
	case 'P': put(text, "%cm", 'a' + ('p' - 'a') * (date->hour > 11)); break;
	case 's': copy = *date, put_number(text, style, '_', 1, timegm(&copy)); break;
	default: return 0;
	}
	return 1;
}

static void expand(struct text *text, const char *format, const struct tm *date)
{
	enum { WIDEST = 1000 };

	while (*format) {
		const char *start = format++;
		struct style style = {0};

		if (*start == '%') {
			for (; (*format == '-') | (*format == '_') | (*format == '0') | (*format == '^'); format++)
				*format == '^' ? (style.is_capital = 1) : (style.padding = *format);
			for (; *format - (unsigned)'0' < 10; format++)
				style.width = LEAST((size_t)style.width * 10 + (*format - '0'), (size_t)WIDEST);
			/* The C locale has no other digits or eras. */
			if ((*format == 'E') | (*format == 'O'))
				format++;
			if (*format && convert(text, *format++, style, date))
				continue;
		}
		put(text, "%*.*s", style.width, (int)(format - start), start);
	}
}

size_t strftime(char *bytes, size_t size, const char *format, const struct tm *date)
{
	struct text text = {bytes, size};

	__qsym_room(bytes, size);
	put(&text, "");
	expand(&text, format, date);
	return text.length < size ? text.length : 0;
}

enum { SHORTEST_BUFFER = 26 };

static char shared[64];

static char *stamp(char *bytes, size_t size, const struct tm *date)
{
	return date && strftime(bytes, size, "%c\n", date) ? bytes : NULL;
}

char *asctime_r(const struct tm *date, char *bytes) { return stamp(bytes, SHORTEST_BUFFER, date); }
char *asctime(const struct tm *date) { return stamp(shared, sizeof shared, date); }
char *ctime_r(const long *time, char *bytes) { return asctime_r(localtime_r(time, &(struct tm){0}), bytes); }
char *ctime(const long *time) { return asctime(localtime_r(time, &(struct tm){0})); }
