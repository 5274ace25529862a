/* Messages about errors. */
#include "stream.h"

enum { LAST_ERROR = 133 };

char *strerror(int);
size_t strlcpy(char *, const char *, size_t);
void exit(int);

void perror(const char *subject)
{
	if (subject && *subject)
		fprintf(stderr, "%s: ", subject);
	fprintf(stderr, "%s\n", strerror(errno));
}

/* Linux leaves two numbers out. */
static _Bool is_known(unsigned code) { return code <= LAST_ERROR && code != 41 && code != 58; }

int __xpg_strerror_r(int code, char *bytes, size_t size)
{
	size_t length = strlcpy(bytes, strerror(code), size);

	return !is_known(code) ? EINVAL : length >= size ? ERANGE : 0;
}

char *strerror_r(int code, char *bytes, size_t size)
{
	__qsym_room(bytes, size);
	return is_known(code) ? strerror(code) : (strlcpy(bytes, strerror(code), size), bytes);
}

static void say(const char *format, va_list values)
{
	fprintf(stderr, "program: ");
	if (format)
		vfprintf(stderr, format, values);
}

void vwarn(const char *format, va_list values)
{
	say(format, values);
	fprintf(stderr, format ? ": %s\n" : "%s\n", strerror(errno));
}

void vwarnx(const char *format, va_list values) { say(format, values), fprintf(stderr, "\n"); }
void verr(int status, const char *format, va_list values) { vwarn(format, values), exit(status); }
void verrx(int status, const char *format, va_list values) { vwarnx(format, values), exit(status); }

#define WITH_VALUES(call) { va_list values; va_start(values, format); call; }

void warn(const char *format, ...) WITH_VALUES(vwarn(format, values))
void warnx(const char *format, ...) WITH_VALUES(vwarnx(format, values))
void err(int status, const char *format, ...) WITH_VALUES(verr(status, format, values))
void errx(int status, const char *format, ...) WITH_VALUES(verrx(status, format, values))

char *program_invocation_name = "program", *program_invocation_short_name = "program";
unsigned error_message_count;

static void report(int status, int code, const char *file, unsigned line, const char *format, va_list values)
{
	fprintf(stderr, file ? "%s:%s:%u: " : "%s: ", program_invocation_name, file, line);
	vfprintf(stderr, format, values);
	if (code)
		fprintf(stderr, ": %s", strerror(code));
	fprintf(stderr, "\n");
	error_message_count++;
	if (status)
		exit(status);
}

void error(int status, int code, const char *format, ...) WITH_VALUES(report(status, code, NULL, 0, format, values))

void error_at_line(int status, int code, const char *file, unsigned line, const char *format, ...)
	WITH_VALUES(report(status, code, file, line, format, values))

/* The system's log keeps nothing, but its formats are checked. */
void vsyslog(int priority, const char *format, va_list values) { __qsym_answered(), vsnprintf(NULL, 0, format, values); }
void syslog(int priority, const char *format, ...) WITH_VALUES(vsyslog(priority, format, values))
void openlog(const char *name, int options, int facility) { __qsym_answered(); }
void closelog(void) {}

int setlogmask(int mask)
{
	static int current = 0xff;
	int old = current;

	current = mask ? mask : old;
	return old;
}
