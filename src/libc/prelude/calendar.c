/* Seconds to dates and back, in UTC. Years start in March here, so that the leap day comes last. */
#include "calendar.h"

enum { DAY = 86400, ERA = 146097, MARCH_OF_YEAR_0 = -719468, THURSDAY = 4 };

static long floored(long dividend, long divisor) { return dividend / divisor - (dividend % divisor < 0); }
static long wrapped(long dividend, long divisor) { return (dividend % divisor + divisor) % divisor; }
static long days_before_year(long year) { return year * 365 + floored(year, 4) - floored(year, 100) + floored(year, 400); }
static long days_before_month(long month) { return (153 * month + 2) / 5; }

/* Since 1970, to the first of a month, which may be any number from January as 0. */
static long days_before(long year, long month)
{
	long years = floored(month - 2, 12);

	return MARCH_OF_YEAR_0 + days_before_year(year + years) + days_before_month(month - 2 - 12 * years);
}

struct tm *gmtime_r(const long *time, struct tm *date)
{
	long days = floored(*time, DAY), second = wrapped(*time, DAY);
	long eras = floored(days - MARCH_OF_YEAR_0, ERA), in_era = wrapped(days - MARCH_OF_YEAR_0, ERA);
	long years = (in_era - in_era / 1460 + in_era / 36524 - in_era / (ERA - 1)) / 365;
	/* The masks change no value. They show that a difference is small, which its range does not. */
	long in_year = (in_era - days_before_year(years)) & 511, month = (5 * in_year + 2) / 153;
	long year = eras * 400 + years + (month >= 10);

	if (year - FIRST_YEAR != (int)(year - FIRST_YEAR))
		return errno = EOVERFLOW, NULL;
	*date = (struct tm){
		.second = second % 60, .minute = second / 60 % 60, .hour = second / 3600,
		.day = (in_year - days_before_month(month) + 1) & 31, .month = (month + 2) % 12, .year = year - FIRST_YEAR,
		.weekday = wrapped(days + THURSDAY, 7), .yearday = (days - days_before(year, 0)) & 511, .zone = "GMT",
	};
	return date;
}

char *__qsym_known_variable(const char *);

void tzset(void)
{
	const char *zone = __qsym_known_variable("TZ");

	if (zone && strcmp(zone, "UTC") != 0 && strcmp(zone, "UTC0") != 0)
		__qsym_unmodelled("a time zone other than UTC");
	__qsym_assuming("the time zone is UTC");
}

struct tm *localtime_r(const long *time, struct tm *date)
{
	tzset();
	if ((date = gmtime_r(time, date)))
		date->zone = "UTC";
	return date;
}

static struct tm shared;

struct tm *gmtime(const long *time) { return gmtime_r(time, &shared); }
struct tm *localtime(const long *time) { return localtime_r(time, &shared); }

static long seconds_of(const struct tm *date)
{
	long days = days_before((long)date->year + FIRST_YEAR, date->month) + date->day - 1;

	return days * DAY + date->hour * 3600l + date->minute * 60l + date->second;
}

long timegm(struct tm *date)
{
	long time = seconds_of(date);

	return gmtime_r(&time, date) ? time : -1;
}

long mktime(struct tm *date)
{
	long time = seconds_of(date) - 3600 * (date->is_summer > 0);

	return localtime_r(&time, date) ? time : -1;
}
