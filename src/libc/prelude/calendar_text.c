/* Dates as text. */
#include "calendar.h"

static const char weekdays[][10] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
static const char months[][10] = {"January", "February", "March", "April", "May", "June", "July", "August",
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

static void convert(struct text *text, char letter, const struct tm *date)
{
	long offset;

	switch (letter) {
	case 'a': put(text, "%.3s", NAME(weekdays, date->weekday)); break;
	case 'A': put(text, "%s", NAME(weekdays, date->weekday)); break;
	case 'b': case 'h': put(text, "%.3s", NAME(months, date->month)); break;
	case 'B': put(text, "%s", NAME(months, date->month)); break;
	case 'c': expand(text, "%a %b %e %T %Y", date); break;
	case 'd': put(text, "%02d", date->day); break;
	case 'D': case 'x': expand(text, "%m/%d/%y", date); break;
	case 'e': put(text, "%2d", date->day); break;
	case 'F': expand(text, "%Y-%m-%d", date); break;
	case 'H': put(text, "%02d", date->hour); break;
	case 'I': put(text, "%02d", (date->hour + 11) % 12 + 1); break;
	case 'j': put(text, "%03d", date->yearday + 1); break;
	case 'm': put(text, "%02d", date->month + 1); break;
	case 'M': put(text, "%02d", date->minute); break;
	case 'n': put(text, "\n"); break;
	case 'p': put(text, "%cM", 'A' + ('P' - 'A') * (date->hour > 11)); break;
	case 'r': expand(text, "%I:%M:%S %p", date); break;
	case 'R': expand(text, "%H:%M", date); break;
	case 'S': put(text, "%02d", date->second); break;
	case 't': put(text, "\t"); break;
	case 'T': case 'X': expand(text, "%H:%M:%S", date); break;
	case 'u': put(text, "%d", (date->weekday + 6) % 7 + 1); break;
	case 'U': put(text, "%02d", (date->yearday - date->weekday + 7) / 7); break;
	case 'w': put(text, "%d", date->weekday); break;
	case 'W': put(text, "%02d", (date->yearday - (date->weekday + 6) % 7 + 7) / 7); break;
	case 'y': put(text, "%02d", (date->year % 100 + 100) % 100); break;
	case 'Y': put(text, "%ld", (long)date->year + FIRST_YEAR); break;
	case 'z':
		offset = date->offset < 0 ? -date->offset : date->offset;
		if (date->is_summer >= 0)
			put(text, "%c%02ld%02ld", date->offset < 0 ? '-' : '+', offset / 3600, offset / 60 % 60);
		break;
	case 'Z': put(text, "%s", date->zone ? date->zone : "UTC"); break;
	case '%': put(text, "%%"); break;
	default: __qsym_unmodelled("this conversion of `strftime`");
	}
}

static void expand(struct text *text, const char *format, const struct tm *date)
{
	for (; *format; format++)
		if (*format == '%')
			convert(text, *++format, date);
		else
			put(text, "%c", *format);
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
