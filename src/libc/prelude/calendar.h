#include "prelude.h"

struct tm {
	int second, minute, hour, day, month, year, weekday, yearday, is_summer;
	long offset;
	const char *zone;
};

enum { FIRST_YEAR = 1900 };

struct tm *localtime_r(const long *, struct tm *);

extern const char __qsym_weekdays[7][10], __qsym_months[12][10];
