/* Paths, signals, locks, wide strings and files by name. */
#include <stdio.h>
#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

static void paths(void)
{
	for (int length = 0; length < 6; length++, putchar('\n'))
		for (int slashes = 0; slashes < 1 << length; slashes++) {
			char path[6] = "", copy[6];

			for (int at = 0; at < length; at++)
				path[at] = slashes >> at & 1 ? '/' : 'a' + at;
			printf("%s|", dirname(strcpy(copy, path)));
			printf("%s ", basename(path));
		}
}

static void ignore(int number) {}

static void signals(void)
{
	struct sigaction new = {.sa_handler = ignore}, old;

	for (int number = 0; number < 66; number++) {
		sigemptyset(&new.sa_mask);
		printf("%d", sigaddset(&new.sa_mask, number));
		printf("%d", sigismember(&new.sa_mask, number));
		sigfillset(&new.sa_mask);
		printf("%d", sigdelset(&new.sa_mask, 5) + sigismember(&new.sa_mask, number));
		printf("%d ", sigaction(number, &new, &old));
	}
	printf("%d\n", signal(SIGINT, SIG_DFL) == ignore);
}

static void greet(void) { puts("once"); }

static void locks(void)
{
	pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_mutex_t mutex;
	pthread_rwlock_t shared;

	for (int i = 0; i < 2; i++)
		pthread_once(&once, greet);
	printf("%d\n", pthread_mutex_init(&mutex, NULL) || pthread_mutex_lock(&mutex) || pthread_mutex_unlock(&mutex)
		|| pthread_mutex_destroy(&mutex) || pthread_rwlock_init(&shared, NULL) || pthread_rwlock_rdlock(&shared));
}

static void wide(void)
{
	wchar_t text[8];

	wcscat(wcscpy(wmemset(text, '#', 8), L"ab"), L"\x3b1");
	printf("%zu %zu %td %d\n", wcslen(text), wcsnlen(text, 2), wcschr(text, 0x3b1) - text, !wcschr(text, 'z'));
	printf("%d %d %d\n", wcscmp(text, L"abz") > 0, wcsncmp(text, L"abz", 2), wcscmp(L"a", text) < 0);
	wmemmove(wcsncpy(text, L"xy", 6) + 1, text, 2);
	for (int at = 0; at < 8; at++)
		printf("%d ", text[at]);
}

static void files(void)
{
	char name[] = "fileXXXXXX", line[8];
	int descriptor = mkstemp(name);
	struct stat status;

	write(descriptor, "text\n", 5);
	fstat(descriptor, &status);
	printf("%ld %o\n", status.st_size, status.st_mode);
	fputs(fgets(line, sizeof line, freopen(name, "r", stdin)), stdout);
	printf("%d %d\n", fileno(stdin), stat(name, &status));
	printf("%d %d %d\n", stat("missing", &status), mkstemp(line), fclose(stdin));
}

static void messages(void)
{
	char text[12];

	for (int code = -1; code < 135; code++)
		printf("%d", strerror_r(code, text, sizeof text));
	printf(" %s\n", text);
	freopen("log", "w", stderr);
	warn("%d", 1);
	errx(0, "%s", "done");
}

int main(void)
{
	paths(), signals(), locks(), wide(), files(), messages();
	return 1;
}
