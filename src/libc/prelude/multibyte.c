/* Between bytes and wide characters. glibc's UTF-8 has up to six bytes and 31 bits, and its C locale only ASCII. */
#include "wide.h"

enum { LONGEST = 6 };

size_t __ctype_get_mb_cur_max(void) { return __qsym_is_utf8() ? LONGEST : 1; }
int mbsinit(const struct shift_state *state) { return !state || !state->left; }

static size_t invalid(struct shift_state *state)
{
	if (state)
		state->left = 0;
	return errno = EILSEQ, INVALID;
}

static _Bool is_surrogate(unsigned character) { return character - 0xd800 < 0x800; }
static unsigned least_with(int length) { return length == 2 ? 0x80 : 1u << (5 * length - 4); }

size_t mbrtowc(int *target, const char *bytes, size_t count, struct shift_state *state)
{
	static struct shift_state own;
	size_t used = 0;

	if (!bytes)
		return mbrtowc(NULL, "", 1, state);
	if (!count)
		return INCOMPLETE;
	if (!(state = state ? state : &own)->left) {
		unsigned char first = bytes[used++];

		if (first < 0x80)
			return target ? *target = first : 0, first != 0;
		if (!__qsym_is_utf8() || first - 0xc2u >= 0xfe - 0xc2)
			return invalid(state);
		for (state->length = 2; first << state->length & 0x80;)
			state->length++;
		state->left = state->length - 1;
		state->value = first & 0x7f >> state->length;
	}
	for (; state->left; state->left--, used++) {
		if (used == count)
			return INCOMPLETE;
		if ((bytes[used] & 0xc0) != 0x80)
			return invalid(state);
		state->value = state->value << 6 | (bytes[used] & 0x3f);
	}
	if ((state->value < least_with(state->length)) | is_surrogate(state->value))
		return invalid(state);
	return target ? *target = state->value : 0, used;
}

size_t wcrtomb(char *bytes, unsigned character, struct shift_state *state)
{
	int length = 2;

	if (!bytes)
		return 1;
	if (character < 0x80)
		return *bytes = character, 1;
	if (!__qsym_is_utf8() || is_surrogate(character) | (character >> 31))
		return invalid(NULL);
	while (length < LONGEST && character >= least_with(length + 1))
		length++;
	for (int at = length - 1; at; at--, character >>= 6)
		bytes[at] = 0x80 | (character & 0x3f);
	*bytes = 0xff00 >> length | character;
	return length;
}

size_t mbrlen(const char *bytes, size_t count, struct shift_state *state) { return mbrtowc(NULL, bytes, count, state); }
size_t __mbrlen(const char *bytes, size_t count, struct shift_state *state) { return mbrlen(bytes, count, state); }

int mbtowc(int *target, const char *bytes, size_t count)
{
	size_t used = bytes ? mbrtowc(target, bytes, count, &(struct shift_state){0}) : 0;

	return used == INCOMPLETE ? -1 : used;
}

int mblen(const char *bytes, size_t count) { return mbtowc(NULL, bytes, count); }
int wctomb(char *bytes, unsigned character) { return bytes ? wcrtomb(bytes, character, NULL) : 0; }
unsigned btowc(int byte) { return byte | -((unsigned)byte >= 0x80); }
int wctob(unsigned character) { return character | -(character >= 0x80); }

size_t mbsrtowcs(int *target, const char **source, size_t size, struct shift_state *state)
{
	struct shift_state own = {0};
	const char *bytes = *source;
	size_t count = 0, used = 1;

	if (target)
		__qsym_room(target, size * sizeof *target);
	for (; !target || count < size; count++, bytes += used)
		if (!(used = mbrtowc(target ? target + count : NULL, bytes, LONGEST, state ? state : &own)) || used == INVALID)
			break;
	if (target)
		*source = used ? bytes : NULL;
	return used == INVALID ? INVALID : count;
}

size_t wcsrtombs(char *target, const int **source, size_t size, struct shift_state *state)
{
	const int *string = *source;
	size_t count = 0, length = 0;
	char bytes[LONGEST];

	if (target)
		__qsym_room(target, size);
	for (; string && (!target || count < size); string = *string ? string + 1 : NULL) {
		if ((length = wcrtomb(bytes, *string, NULL)) == INVALID || (target && length > size - count))
			break;
		if (target)
			memcpy(target + count, bytes, length);
		count += *string ? length : 0;
	}
	if (target)
		*source = string;
	return length == INVALID ? INVALID : count;
}

size_t mbstowcs(int *target, const char *source, size_t size) { return mbsrtowcs(target, &source, size, NULL); }
size_t wcstombs(char *target, const int *source, size_t size) { return wcsrtombs(target, &source, size, NULL); }
