/* Clocks, the process and locales. */
#include "prelude.h"

long time(long *result)
{
	long now = __qsym_input("time");

	__qsym_assuming("the time is between 1970 and 2106");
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
int nanosleep(const void *duration) { return 0; }
int getpagesize(void) { return 4096; }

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
