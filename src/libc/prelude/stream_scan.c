/* The `scanf` family on streams. */
#include "scan.h"
#include "stream.h"

struct stream_source {
	struct source source;
	FILE *stream;
	struct window window;
};

static _Bool extend(struct source *source)
{
	struct stream_source *own = (struct stream_source *)source;
	size_t known = source->size;

	__qsym_peek(own->stream, known + 1, &own->window);
	source->bytes = own->window.bytes;
	source->size = own->window.size;
	source->may_grow = !own->window.is_last;
	return source->size > known;
}

/* The description, if the scan reads straight from bytes that are only partly known. */
static struct description *partial(struct source *source)
{
	FILE *stream = ((struct stream_source *)source)->stream;
	struct description *description = source->may_grow && !HELD(stream) && !stream->at_end ? __qsym_under(stream) : NULL;

	if (!description || !description->file->origin || description->file->type == DIRECTORY)
		return NULL;
	__qsym_load(description->file);
	return description->file->is_partial ? description : NULL;
}

static void offer_overflow(struct source *source, const void *target, size_t count)
{
	struct description *description = partial(source);

	if (description) {
		__qsym_offer_overflow(description, source->used, target, count);
		source->size = UNREAD_IN(description);
	}
}

static _Bool starts_number(char byte, int notation)
{
	return (byte - (unsigned)'0' < 10) | ((notation == FLOAT_DIGITS) & ((byte == '.') | ((byte | 32) == 'i') | ((byte | 32) == 'n')));
}

/*
 * Bytes that nothing has looked at may as well be written for the conversion: as one space and the plain text of any
 * number, or as what is no number. Other texts give nothing new, unless the program counts their bytes.
 */
static _Bool take_number(struct source *source, int notation, size_t size, size_t *bits)
{
	struct description *description = partial(source);
	struct file *file = description ? description->file : NULL;
	size_t offset = description ? description->position + source->used : 0;
	char first;

	if (!file || __qsym_habits() & LOOKS_AT_OFFSETS || __qsym_is_symbolic(offset) || offset + file->has_lookahead != file->size)
		return 0;
	if (source->used == source->size && !extend(source))
		return 0;
	if ((first = file->bytes[offset]) != ' ') {
		__qsym_assume(!((first - (unsigned)'\t' < 5) | starts_number(first, notation)));
		__qsym_assume(!(((first == '-') | (first == '+')) & starts_number(file->bytes[offset + 1], notation)));
		return 0;
	}
	*bits = __qsym_outside_digits(file->bytes, offset, notation, size);
	file->has_numbers = description->has_numbers = 1;
	file->has_lookahead = 0;
	source->used++;
	/* The conversion looks at the next byte, and so may meet the end. */
	if (__qsym_habits() & TESTS_STREAMS)
		source->ran_out = !(file->has_lookahead = extend(source));
	return 1;
}

static int scan_stream(FILE *stream, _Bool takes_binary, const char *format, va_list targets)
{
	static const struct supplier supplier = {extend, offer_overflow, take_number};
	struct stream_source own = {{"", .takes_binary = takes_binary, .supplier = &supplier, 1}, __qsym_readable(stream)};
	int result;

	if (!own.stream)
		return EOF;
	/* A format that is empty reads nothing, so it must not wait. */
	if (!partial(&own.source) && *format)
		extend(&own.source);
	result = __qsym_scan(&own.source, format, targets);
	__qsym_skip(own.stream, own.source.used);
	RAN_OUT(own.stream, own.window, own.source.ran_out);
	return result;
}

#define FAMILY(prefix, is_c23) \
	SCANNERS(prefix, fscanf, scan_stream(stream, is_c23, format, targets), FILE *stream, const char *format) \
	SCANNERS(prefix, scanf, scan_stream(stdin, is_c23, format, targets), const char *format)

FAMILY(, 0)
FAMILY(__isoc99_, 0)
FAMILY(__isoc23_, 1)
