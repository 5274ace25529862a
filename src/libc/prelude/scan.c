/* The `scanf` family. A conversion forks on whether it matches, but not on each byte. */
#include "scan.h"

#define SPACES " \t\n\v\f\r"
#define NEXT(source) ((source)->bytes + (source)->used)
#define UNREAD(source) ((source)->size - (source)->used)

/* As number/mod.rs fills it. */
struct number {
	size_t bits, matched, passed;
};

int strncasecmp(const char *, const char *, size_t);
void __qsym_scan_integer(const char *bytes, size_t count, int base, int is_signed, int takes_binary, struct number *);
void __qsym_scan_float(const char *bytes, size_t count, int is_double, struct number *);

struct conversion {
	size_t width, size;
	_Bool assigns, allocates;
	void *target;
	char letter;
	/* The bytes that `%c`, `%s` and `%[` take, or with `outside` those that they do not. */
	char set[256];
	size_t members;
	_Bool outside;
};

static void advance(struct source *source, size_t count, size_t most)
{
	source->used += count;
	source->ran_out |= (source->used == source->size) & (count < most);
}

/* Whether a search that has passed so many bytes has met the end of those known, and has got another. */
static _Bool grows(struct source *source, size_t passed, size_t most)
{
	return source->may_grow && (passed == UNREAD(source)) & (passed < most) && source->supplier->extend(source);
}

static size_t span(struct source *source, size_t most, const char *set, size_t members, _Bool outside)
{
	size_t length = __qsym_span(NEXT(source), LEAST(most, UNREAD(source)), set, members, outside);

	if (source->may_grow)
		while (grows(source, length, most))
			length += __qsym_span(NEXT(source) + length, LEAST(most, UNREAD(source)) - length, set, members, outside);
	return length;
}

static void skip_spaces(struct source *source) { advance(source, span(source, -1, SPACES, sizeof SPACES - 1, 0), -1); }

static void add_range(struct conversion *conversion, int low, int high)
{
	for (int byte = low; byte <= high; byte++)
		if (__qsym_span(conversion->set, conversion->members, &(char){byte}, 1, 1) == conversion->members)
			conversion->set[conversion->members++] = byte;
}

/* Reads what follows `%[`, and gives the rest of the format. */
static const char *parse_set(const char *format, struct conversion *conversion)
{
	const unsigned char *first = (const unsigned char *)format + (conversion->outside = *format == '^'), *at = first;

	for (; at == first || *at != ']'; at++) {
		if (!*at)
			__qsym_unmodelled("a `%[` with no `]`");
		if (*at == '-' && at > first && at[1] != ']' && at[-1] <= at[1])
			add_range(conversion, at[-1], at[1]);
		else
			add_range(conversion, *at, *at);
	}
	return (const char *)at + 1;
}

/* Whether the conversion whose letter is here stores a pointer, a `long` or a `size_t`. */
static _Bool stores_word(const char *letter)
{
	if (letter[-1] == 'z' || letter[-1] == 't' || (letter[-1] == 'l' && letter[-2] != 'l'))
		return strchr("diouxXnp", *letter);
	return *letter == 'p';
}

/* Reads what follows `%`, and gives the rest of the format. */
static const char *parse(const char *format, struct conversion *conversion)
{
	conversion->assigns = *format != '*';
	for (format += !conversion->assigns; *format >= '0' && *format <= '9'; format++)
		conversion->width = conversion->width * 10 + (*format - '0');
	format += conversion->allocates = *format == 'm';
	for (; *format && strchr("hlqLjzt", *format); format++)
		conversion->size = *format == 'h' ? conversion->size / 2 : 8;
	if (stores_word(format))
		conversion->size = __qsym_word_size();
	/* On a 32-bit ARM it is a `double`. */
	if (format[-1] == 'L' && !strchr("diouxXn", *format) && __qsym_architecture() != ARM)
		__qsym_unmodelled("scanning a `long double`");
	conversion->letter = *format++;
	if (!conversion->width)
		conversion->width = conversion->letter == 'c' ? 1 : -1;
	if (conversion->letter == 's')
		memcpy(conversion->set, SPACES, conversion->members = sizeof SPACES - 1);
	return conversion->letter == '[' ? parse_set(format, conversion) : format;
}

static void store_wide(int *target, const char *bytes, size_t count)
{
	for (size_t at = 0; at < count; at++) {
		if (bytes[at] < 0)
			__qsym_unmodelled("scanning a wide character outside ASCII");
		target[at] = bytes[at];
	}
}

static _Bool scan_text(struct source *source, struct conversion *conversion)
{
	_Bool terminates = conversion->letter != 'c', is_wide = conversion->size == 8;
	size_t unit = is_wide ? sizeof(int) : 1, length;
	char *target = conversion->target;

	if (source->supplier && conversion->assigns && !conversion->allocates && !is_wide)
		source->supplier->offer_overflow(source, target, LEAST(conversion->width, -2ul) + terminates);
	if (!(length = span(source, conversion->width, conversion->set, conversion->members, conversion->outside)))
		return 0;
	if (conversion->assigns && conversion->allocates) {
		STORE_POINTER(conversion->target, target = malloc((length + terminates) * unit));
		if (!target)
			return 0;
	}
	if (conversion->assigns && is_wide)
		store_wide((int *)target, NEXT(source), length);
	else if (conversion->assigns)
		memcpy(target, NEXT(source), length);
	if (conversion->assigns && terminates)
		memset(target + length * unit, 0, unit);
	advance(source, length, conversion->width);
	return 1;
}

static void parse_number(struct source *source, const struct conversion *conversion, struct number *number)
{
	size_t most = LEAST(conversion->width, UNREAD(source));
	char letter = conversion->letter;
	int base = letter == 'i' ? 0 : letter == 'o' ? 8 : letter == 'd' || letter == 'u' ? 10 : 16;

	/* This is how `printf` writes a null pointer. */
	if (letter == 'p' && most >= 5 && strncasecmp(NEXT(source), "(nil)", 5) == 0)
		*number = (struct number){0, 5, 5};
	else if (letter && strchr("diouxXp", letter))
		__qsym_scan_integer(NEXT(source), most, base, letter == 'd' || letter == 'i', source->takes_binary, number);
	else if (letter && strchr("aefgAEFG", letter))
		__qsym_scan_float(NEXT(source), most, conversion->size == 8, number);
	else
		__qsym_unmodelled("this conversion of `scanf`");
}

static _Bool scan_number(struct source *source, struct conversion *conversion)
{
	struct number number;

	parse_number(source, conversion, &number);
	if (source->may_grow)
		while (grows(source, number.passed, conversion->width))
			parse_number(source, conversion, &number);
	advance(source, number.passed, conversion->width);
	if (!number.matched)
		return 0;
	if (conversion->assigns)
		memcpy(conversion->target, &number.bits, conversion->size);
	return 1;
}

/* `rest` is what follows the conversion. A `%n` there would count the number's bytes. */
static _Bool take_number(struct source *source, const struct conversion *conversion, const char *rest)
{
	char letter = conversion->letter;
	int notation = letter == 'd' ? SIGNED_DIGITS : letter == 'u' ? UNSIGNED_DIGITS : FLOAT_DIGITS;
	size_t bits;

	if (!source->may_grow || !letter || !strchr("duefgEFG", letter) || conversion->width != -1 || strchr(rest, 'n'))
		return 0;
	if (!source->supplier->take_number(source, notation, conversion->size, &bits))
		return 0;
	if (conversion->assigns)
		memcpy(conversion->target, &bits, conversion->size);
	return 1;
}

/* Whether the format goes on with a conversion that passes over spaces by itself. */
static _Bool skips_spaces(const char *format)
{
	format += strspn(format, SPACES);
	return *format == '%' && strchr("duefgs", format[1 + strspn(format + 1, "*hl")]);
}

int __qsym_scan(struct source *source, const char *format, va_list targets)
{
	int assigned = 0;

	while (*format) {
		struct conversion conversion;
		char literal = *format++;
		_Bool converts = literal == '%' && *format != '%', is_text;

		if (strchr(SPACES, literal)) {
			if (!skips_spaces(format))
				skip_spaces(source);
			continue;
		}
		conversion.width = conversion.members = conversion.letter = 0;
		conversion.size = 4;
		conversion.outside = 1;
		if (converts) {
			format = parse(format, &conversion);
			conversion.target = conversion.assigns ? va_arg(targets, void *) : NULL;
		} else {
			format += literal == '%';
		}
		if (conversion.letter == 'n') {
			if (conversion.assigns)
				memcpy(conversion.target, &source->used, conversion.size);
			continue;
		}
		if (take_number(source, &conversion, format)) {
			assigned += conversion.assigns;
			continue;
		}
		if (literal == '%' && conversion.letter != 'c' && conversion.letter != '[')
			skip_spaces(source);
		if (source->used == source->size && !grows(source, 0, 1)) {
			source->ran_out = 1;
			return assigned ? assigned : -1;
		}
		is_text = conversion.letter == 'c' || conversion.letter == 's' || conversion.letter == '[';
		if (!converts ? *NEXT(source) != literal : is_text ? !scan_text(source, &conversion) : !scan_number(source, &conversion))
			break;
		if (converts)
			assigned += conversion.assigns;
		else
			source->used++;
	}
	return assigned;
}

static int scan_string(const char *string, _Bool takes_binary, const char *format, va_list targets)
{
	return __qsym_scan(&(struct source){string, strlen(string), 0, takes_binary}, format, targets);
}

#define FAMILY(prefix, is_c23) \
	SCANNERS(prefix, sscanf, scan_string(string, is_c23, format, targets), const char *string, const char *format)

FAMILY(, 0)
FAMILY(__isoc99_, 0)
FAMILY(__isoc23_, 1)
