/* Dates from text. */
#include "calendar.h"

int strncasecmp(const char *, const char *, size_t);
long timegm(struct tm *);

struct parse {
	struct tm *date;
	_Bool has_day, is_afternoon, has_half_day;
};

static _Bool is_space(char byte) { return (byte == ' ') | (byte - (unsigned)'\t' < 5); }

static const char *skip_spaces(const char *text)
{
	while (is_space(*text))
		text++;
	return text;
}

/* Takes digits while the number could still be in its range, and stores it less `origin`. */
static const char *number(const char *text, int least, int most, int origin, int *field)
{
	int value = 0, room = most;

	if (*(text = skip_spaces(text)) - (unsigned)'0' >= 10)
		return NULL;
	do
		value = value * 10 + (*text++ - '0');
	while ((room /= 10) && value * 10 <= most && *text - (unsigned)'0' < 10);
	return value < least || value > most ? NULL : (*field = value - origin, text);
}

static const char *name(const char *text, const char (*names)[10], int count, int *field)
{
	for (int at = 0; at < count; at++)
		if (strncasecmp(text, names[at], 3) == 0)
			return *field = at, text + (strncasecmp(text, names[at], strlen(names[at])) == 0 ? strlen(names[at]) : 3);
	return NULL;
}

static const char *match(struct parse *, const char *text, const char *format);

static const char *convert(struct parse *parse, const char *text, char letter)
{
	struct tm *date = parse->date;

	parse->has_day |= strchr("bBhdemyY", letter) != NULL;
	switch (letter) {
	case 'a': case 'A': return name(text, __qsym_weekdays, 7, &date->weekday);
	case 'b': case 'B': case 'h': return name(text, __qsym_months, 12, &date->month);
	case 'c': return match(parse, text, "%a %b %e %T %Y");
	case 'd': case 'e': return number(text, 1, 31, 0, &date->day);
	case 'D': case 'x': return match(parse, text, "%m/%d/%y");
	case 'F': return match(parse, text, "%Y-%m-%d");
	case 'H': case 'k': return parse->has_half_day = 0, number(text, 0, 23, 0, &date->hour);
	case 'I': case 'l':
		if ((text = number(text, 1, 12, 0, &date->hour)))
			date->hour %= 12, parse->has_half_day = 1;
		return text;
	case 'm': return number(text, 1, 12, 1, &date->month);
	case 'M': return number(text, 0, 59, 0, &date->minute);
	case 'n': case 't': return skip_spaces(text);
	case 'p': return (parse->is_afternoon = strncasecmp(text, "PM", 2) == 0) || strncasecmp(text, "AM", 2) == 0 ? text + 2 : NULL;
	case 'r': return match(parse, text, "%I:%M:%S %p");
	case 'R': return match(parse, text, "%H:%M");
	case 'S': return number(text, 0, 61, 0, &date->second);
	case 'T': case 'X': return match(parse, text, "%H:%M:%S");
	case 'y':
		if ((text = number(text, 0, 99, 0, &date->year)))
			date->year += 100 * (date->year < 69);
		return text;
	case 'Y': return number(text, 0, 9999, FIRST_YEAR, &date->year);
	case '%': return *text == '%' ? text + 1 : NULL;
	}
	__qsym_unmodelled("this conversion of `strptime`");
}

static const char *match(struct parse *parse, const char *text, const char *format)
{
	for (; text && *format; format++)
		text = *format == '%' ? convert(parse, text, *++format) : is_space(*format) ? skip_spaces(text) : *text == *format ? text + 1 : NULL;
	return text;
}

const char *strptime(const char *text, const char *format, struct tm *date)
{
	struct parse parse = {date};

	if (!(text = match(&parse, text, format)))
		return NULL;
	if (parse.has_half_day & parse.is_afternoon)
		date->hour += 12;
	/* glibc works these out from fields that the program may have left unset. */
	if (parse.has_day && __qsym_is_set(date->day) && __qsym_is_set(date->month) && __qsym_is_set(date->year)) {
		struct tm whole = {.day = date->day, date->month, date->year};

		timegm(&whole);
		date->weekday = whole.weekday;
		date->yearday = whole.yearday;
	}
	return text;
}
