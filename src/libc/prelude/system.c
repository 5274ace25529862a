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

int gettimeofday(long *result, int *zone)
{
	if (zone) {
		__qsym_assuming("the time zone is UTC");
		zone[0] = zone[1] = 0;
	}
	if (result) {
		time(result);
		result[1] = __qsym_input("microseconds") % 1000000;
	}
	return 0;
}

int clock_gettime(int which, long *result)
{
	enum { REALTIME, REALTIME_COARSE = 5, REALTIME_ALARM = 8, NO_CLOCK = 10, TAI, CLOCKS };
	static long seconds[CLOCKS], nanoseconds[CLOCKS];

	if (which < 0)
		__qsym_unmodelled("the clock of another process or thread");
	if (which == NO_CLOCK || which >= CLOCKS)
		return errno = EINVAL, -1;
	/* Someone may set the date, so it need not follow from the last reading. */
	if (which == REALTIME || which == REALTIME_COARSE || which == REALTIME_ALARM || which == TAI) {
		__qsym_assuming("the time is between 1970 and 2106");
		seconds[which] = 0;
	}
	nanoseconds[which] += __qsym_input("clock_gettime");
	seconds[which] += __qsym_input("clock_seconds");
	result[0] = seconds[which] + nanoseconds[which] / 1000000000;
	result[1] = nanoseconds[which] % 1000000000;
	return 0;
}

int timespec_get(long *result, int base) { return base == 1 ? clock_gettime(0, result), base : 0; }

unsigned sleep(unsigned seconds) { return 0; }
int usleep(unsigned microseconds) { return 0; }
int getpagesize(void) { return 4096; }

/* Nothing interrupts it, so what is left is never stored. */
int nanosleep(const long *duration, long *left)
{
	if ((duration[0] < 0) | ((size_t)duration[1] >= 1000000000))
		return errno = EINVAL, -1;
	if (left)
		__qsym_room(left, 2 * sizeof *left);
	return 0;
}

long clock(void)
{
	static long spent;

	spent += __qsym_input("clock");
	return spent += (long)(__qsym_input("clock_high") & 0xfffff) << 32;
}

/* The four times of the process, and the ticks since some moment. */
long times(long *result)
{
	static long ticks[5];

	for (int at = result ? 0 : 4; at < 5; at++)
		ticks[at] += __qsym_input("times");
	if (result)
		memcpy(result, ticks, 4 * sizeof *ticks);
	return ticks[4];
}

long sysconf(int name)
{
	enum { TICKS_A_SECOND = 2, PAGE_SIZE = 30, PROCESSORS = 83, PROCESSORS_ONLINE };
	static long processors;

	if (name == TICKS_A_SECOND || name == PAGE_SIZE)
		return name == PAGE_SIZE ? getpagesize() : 100;
	if (name != PROCESSORS && name != PROCESSORS_ONLINE)
		__qsym_unmodelled("this question to `sysconf`");
	if (!processors)
		processors = (__qsym_input("processors") & 0x1fff) + 1;
	return processors;
}

int klee_get_errno(void) { return errno; }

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
