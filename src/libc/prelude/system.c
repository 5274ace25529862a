/* Clocks, signals and locales. */
#include "prelude.h"

long time(long *result)
{
	long now = __qsym_input("time");

	if (result)
		*result = now;
	return now;
}

int gettimeofday(long *result)
{
	if (result) {
		time(result);
		result[1] = __qsym_input("microseconds") % 1000000;
	}
	return 0;
}

int clock_gettime(int which, long *result)
{
	static long nanoseconds;

	__qsym_assuming("`clock_gettime` never goes back");
	nanoseconds += __qsym_input("clock_gettime");
	result[0] = nanoseconds / 1000000000;
	result[1] = nanoseconds % 1000000000;
	return 0;
}

unsigned sleep(unsigned seconds) { return 0; }
int usleep(unsigned microseconds) { return 0; }

long clock(void)
{
	static long spent;

	return spent += __qsym_input("clock");
}

int getpid(void)
{
	static int process;

	if (!process)
		process = (__qsym_input("getpid") & 0x3fffff) + 1;
	return process;
}

double difftime(long later, long earlier) { return later - earlier; }

void *signal(int number, void *handler)
{
	static void *handlers[65];
	void *earlier;

	__qsym_assuming("no signal is delivered");
	if (number < 1 || number > 64)
		return errno = EINVAL, (void *)-1;
	earlier = handlers[number];
	handlers[number] = handler;
	return earlier;
}

void *__sysv_signal(int number, void *handler) { return signal(number, handler); }

char *setlocale(int category, const char *name)
{
	__qsym_assuming("the only locale is C");
	return !name || !*name || strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0 ? "C" : NULL;
}

void *localeconv(void)
{
	static struct {
		const char *strings[10];
		char numbers[14];
	} conventions = {{".", "", "", "", "", "", "", "", "", ""}, "\177\177\177\177\177\177\177\177\177\177\177\177\177\177"};

	return &conventions;
}
