/* Clocks, whose readings are inputs. Each moves on by at least the time that the program sleeps. */
#include "outside.h"

enum { SECOND = 1000000000, SIGALRM = 14 };

extern unsigned __qsym_alarm;
int raise(int);

static long slept_seconds, slept_nanoseconds;

void __qsym_pass_time(long seconds, long nanoseconds)
{
	slept_nanoseconds += nanoseconds;
	slept_seconds += seconds + (slept_nanoseconds >= SECOND);
	slept_nanoseconds -= SECOND * (slept_nanoseconds >= SECOND);
	if (!__qsym_alarm)
		return;
	if (!(__qsym_alarm -= LEAST((size_t)seconds, (size_t)__qsym_alarm)))
		__qsym_signalled(SIGALRM), raise(SIGALRM);
}

/* Someone may set the date back, but not while the program sleeps. */
static long date_from(size_t reading)
{
	static size_t last, slept_then;
	size_t slept = slept_seconds - slept_then;

	__qsym_assuming("the time is between 1970 and 2106");
	slept_then = slept_seconds;
	return last = slept ? MOST(reading, last + slept) : reading;
}

long time(long *result)
{
	long now = date_from(__qsym_input("time"));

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
	enum { REALTIME, PROCESS = 2, THREAD, REALTIME_COARSE = 5, REALTIME_ALARM = 8, NO_CLOCK = 10, TAI, CLOCKS };
	static long seconds[CLOCKS], nanoseconds[CLOCKS];
	_Bool counts_sleep = which != PROCESS && which != THREAD;
	long parts;

	if (which < 0)
		__qsym_unmodelled("the clock of another process or thread");
	if (which == NO_CLOCK || which >= CLOCKS)
		return errno = EINVAL, -1;
	parts = (nanoseconds[which] += __qsym_input("clock_gettime")) + counts_sleep * slept_nanoseconds;
	if (which == REALTIME || which == REALTIME_COARSE || which == REALTIME_ALARM || which == TAI)
		result[0] = date_from(__qsym_input("clock_seconds") + parts / SECOND);
	else
		result[0] = (seconds[which] += __qsym_input("clock_seconds")) + parts / SECOND + counts_sleep * slept_seconds;
	result[1] = parts % SECOND;
	return 0;
}

int clock_settime(int which, const long *time) { return __qsym_use(time[0] | time[1]), __qsym_answered(), -__qsym_fails("clock_settime", EPERM); }
int clock_getres(int which, long *result) { return result ? result[0] = 0, result[1] = 1 : 0, 0; }
int timespec_get(long *result, int base) { return base == 1 ? clock_gettime(0, result), base : 0; }

/* A handler ends the sleep at its start. The alarm does so at its own time. */
int nanosleep(const long *duration, long *left)
{
	long seconds = duration[0], nanoseconds = duration[1], passed = 0;

	if ((seconds < 0) | ((size_t)nanoseconds >= SECOND))
		return errno = EINVAL, -1;
	if (left)
		__qsym_room(left, 2 * sizeof *left);
	__qsym_answered();
	if (INTERRUPTION() == UNINTERRUPTED) {
		if (!__qsym_alarm || __qsym_alarm > seconds)
			return __qsym_pass_time(seconds, nanoseconds), 0;
		__qsym_pass_time(passed = __qsym_alarm, 0);
	}
	if (left)
		left[0] = seconds - passed, left[1] = nanoseconds;
	return errno = EINTR, -1;
}

int clock_nanosleep(int which, int is_absolute, const long *time, long *left)
{
	if (is_absolute)
		__qsym_unmodelled("sleeping until a time");
	return nanosleep(time, left) ? errno : 0;
}

unsigned sleep(unsigned seconds)
{
	long duration[2] = {seconds};

	return nanosleep(duration, duration) ? duration[0] : 0;
}

int usleep(unsigned microseconds) { return nanosleep((long[]){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL); }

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

double difftime(long later, long earlier) { return later - earlier; }
