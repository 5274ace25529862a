/* Wide characters on streams. */
#include "scan.h"
#include "stream.h"
#include "wide.h"

int fgetc(FILE *), ungetc(int, FILE *), fprintf(FILE *, const char *, ...);
int fwprintf(FILE *, const int *, ...);
int vfscanf(FILE *, const char *, va_list), vsscanf(const char *, const char *, va_list);

int fwide(FILE *stream, int wanted)
{
	if (!(stream = OWN(stream))->orientation)
		stream->orientation = stream->is_reading || stream->is_writing ? -1 : (wanted > 0) - (wanted < 0);
	return stream->orientation;
}

unsigned fgetwc(FILE *stream)
{
	struct shift_state state = {0};
	size_t used = INCOMPLETE;
	int character, byte;

	OWN(stream)->orientation = 1;
	while (used == INCOMPLETE && (byte = fgetc(stream)) != EOF)
		used = mbrtowc(&character, &(char){byte}, 1, &state);
	if (used == INVALID || state.left)
		return OWN(stream)->failed = 1, errno = EILSEQ, WEOF;
	return used == INCOMPLETE ? WEOF : character;
}

unsigned getwc(FILE *stream) { return fgetwc(stream); }
unsigned getwchar(void) { return fgetwc(stdin); }

unsigned ungetwc(unsigned character, FILE *stream)
{
	char bytes[6];
	size_t left = wcrtomb(bytes, character, NULL);

	if (left == INVALID)
		return WEOF;
	while (left)
		ungetc(bytes[--left] & 0xff, stream);
	return character;
}

int *fgetws(int *line, int size, FILE *stream)
{
	unsigned character = 0;
	int length = 0;

	if (size < 1)
		return NULL;
	while (length < size - 1 && character != '\n' && (character = fgetwc(stream)) != WEOF)
		line[length++] = character;
	__qsym_room(line, (size_t)size * sizeof *line);
	if (character == WEOF && (!length || OWN(stream)->failed))
		return NULL;
	line[length] = 0;
	return line;
}

unsigned fputwc(unsigned character, FILE *stream) { return fwprintf(stream, L"%lc", character) < 0 ? WEOF : character; }
unsigned putwc(unsigned character, FILE *stream) { return fputwc(character, stream); }
unsigned putwchar(unsigned character) { return fputwc(character, stdout); }
int fputws(const int *string, FILE *stream) { return fwprintf(stream, L"%ls", string) < 0 ? EOF : 1; }

#define FAMILY(prefix) \
	SCANNERS(prefix, fwscanf, vfscanf(stream, __qsym_narrowed(format), targets), FILE *stream, const int *format) \
	SCANNERS(prefix, wscanf, vfscanf(stdin, __qsym_narrowed(format), targets), const int *format) \
	SCANNERS(prefix, swscanf, vsscanf(__qsym_narrowed(string), __qsym_narrowed(format), targets), const int *string, const int *format)

FAMILY()
FAMILY(__isoc99_)
FAMILY(__isoc23_)
