/* Dates, around leap days and at seeded times. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void show(const struct tm *date)
{
	char text[200];

	strftime(text, sizeof text, "%A %B %c %D %F %j %r %R %u %U %w %W %z %Z%t%%", date);
	puts(text);
}

int main(void)
{
	static const time_t edges[] = {0, -1, 951782399, 951782400, 951868800, 978307199, 4107542400, -2203891200};
	char small[8];

	for (int i = 0; i < 40; i++) {
		time_t time = i < 8 ? edges[i] : (rand() - RAND_MAX / 2) * 20l;
		struct tm date = *gmtime(&time);

		show(&date);
		date.tm_mon += rand() % 50 - 25;
		date.tm_mday += rand() % 200 - 100;
		date.tm_sec -= rand();
		date.tm_isdst = i % 3 - 1;
		printf("%ld ", i % 2 ? timegm(&date) : mktime(&date));
		show(&date);
	}
	printf("%s%d\n", ctime(edges + 3), gmtime(&(time_t){1l << 60}) == NULL);
	for (size_t size = 4; size < 7; size++)
		printf("%zu\n", strftime(small, size, "%R", localtime(edges)));
	return 0;
}
