/* Wide and multibyte characters in both locales, the addresses of the Internet, signals, and dates. */
#define _GNU_SOURCE
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

int inet_pton(int, const char *, void *), inet_aton(const char *, unsigned *);
const char *inet_ntop(int, const void *, char *, unsigned);
extern char **environ;

static void convert(void)
{
	static const char *const texts[] = {"a", "\xc3\xa9", "\xe2\x82\xac!", "\xf0\x9f\x98\x80", "\xc0\x80", "\xe2\x82", "\xed\xa0\x80", "\x80", ""};
	static const wchar_t characters[] = {'a', 'Z', ' ', 0xe9, 0xc9, 0x20ac, 0x6f22, 0x2003, 0x85, 0x300, 0x1f600};
	wchar_t wide[20];
	char bytes[40];

	for (int at = 0; at < sizeof texts / sizeof *texts; at++) {
		mbstate_t state = {0};

		*wide = errno = 0;
		printf("%ld", mbrtowc(wide, texts[at], strlen(texts[at]) + !*texts[at], &state));
		printf(" %x %d", *wide, errno);
		printf(" %ld", mbstowcs(NULL, texts[at], 0));
		printf(" %d\n", swprintf(wide, 4, L"<%s", texts[at]));
	}
	for (int at = 0; at < sizeof characters / sizeof *characters; at++) {
		wchar_t own = characters[at];
		int length = snprintf(bytes, sizeof bytes, "%4lc", own);

		printf("%d %s %ld %x %x %d ", length, length < 0 ? "" : bytes, wcstombs(NULL, (wchar_t[]){own, 0}, 0), towupper(own), towlower(own), wcwidth(own));
		printf("%d%d%d%d%d\n", !iswalpha(own), !iswupper(own), !iswspace(own), !iswprint(own), !iswcntrl(own));
	}
}

static void use_strings(void)
{
	wchar_t text[40] = L"12, ab", *rest, *end;
	int number;

	wcsncat(text, L"cdef", 2);
	printf("%ls %ld %zu %zu", text, wcstol(text, &end, 10), wcsspn(text, L"21"), wcscspn(text, L"b"));
	printf(" %ls %ls %ls", end, wcsstr(text, L"bc"), wcsrchr(text, 'a'));
	printf(" %ls", wcstok(text, L", ", &rest));
	printf(" %ls\n", wcstok(NULL, L", ", &rest));
	printf("%d", swprintf(text, 40, L"%-4d|%5ls|%s|%c|%.1f", 7, L"xy", "z", 'q', 2.25));
	printf(" %ls", text);
	printf(" %d", swscanf(L"34 word", L"%d %ls", &number, text));
	printf(" %d %ls %d\n", number, text, wprintf(L"lost"));
}

static void use_addresses(void)
{
	static const char *const texts[] = {"1.2.3.4", "1.2.3", "01.2.3.4", "256.1.1.1", "0x7f.1", "::", "::1", "1::2:0:0:3", "::ffff:1.2.3.4", "1:2:3:4:5:6:7:8", "1:::2", "1:2"};
	char bytes[16], text[50];
	unsigned address = 0;

	for (int at = 0; at < sizeof texts / sizeof *texts; at++) {
		for (int family = 2; family <= 10; family += 8)
			printf("%s ", inet_pton(family, texts[at], bytes) ? inet_ntop(family, bytes, text, sizeof text) : "-");
		printf("%x\n", inet_aton(texts[at], &address) ? address : 0);
	}
}

static void tell(int number) { printf("<%s>", strsignal(number)); }

static void use_signals(void)
{
	sigset_t set;

	signal(SIGUSR1, tell);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	printf("%d", raise(SIGUSR1));
	printf("%d", raise(SIGCHLD));
	printf("%d\n", sigprocmask(SIG_UNBLOCK, &set, NULL));
}

static void use_dates(void)
{
	static const char *const texts[] = {"2021-01-03 4:05:06 pm", "2024-12-30 12:00:00 AM", "2024-13-01", "2020-2-29 11:59:60 amx"};
	char text[100];

	for (int at = 0; at < sizeof texts / sizeof *texts; at++) {
		struct tm date = {0};
		const char *end = strptime(texts[at], "%F %r", &date);

		strftime(text, sizeof text, "%C %g %G %V %k %l %P %s %-d %_m %5H %^a %10B %Ey %Q", &date);
		printf("%s|%s\n", end ? end : "-", end ? text : "");
	}
}

static void use_variables(void)
{
	char entry[] = "B=2";

	clearenv();
	setenv("A", "1", 0);
	putenv(entry);
	setenv("C", "3", 0);
	unsetenv("A");
	entry[2] = '4';
	printf("%s %s %d %s\n", environ[0], environ[1], !environ[2], getenv("B"));
}

int main(void)
{
	convert();
	printf("%s\n", setlocale(LC_CTYPE, "C.UTF-8"));
	convert();
	use_strings();
	use_addresses();
	use_signals();
	use_dates();
	use_variables();
	return 0;
}
