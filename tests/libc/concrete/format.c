/* The printf family, over each flag, width and precision. */
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof array / sizeof *array)

static const char *flags[] = {"", "-", "+", " ", "#", "0", "+0", "-#"};
static const char *sizes[] = {"", "9", ".0", "9.3"};
static const long integers[] = {0, 7, -7, 255, INT_MIN, LONG_MAX};
static const double floats[] = {0.0, -0.0, 0.5, 2.5, -1234.5678, 0.00001, 99999.95, 5e-324};

static void conversions(const char *letters, const char *length, int takes_float)
{
	char format[16];

	for (; *letters; letters++)
		for (size_t i = 0; i < COUNT(flags) * COUNT(sizes); i++) {
			sprintf(format, "[%%%s%s%s%c]", flags[i / COUNT(sizes)], sizes[i % COUNT(sizes)], length, *letters);
			fputs(format, stdout);
			for (size_t j = 0; j < (takes_float ? COUNT(floats) : COUNT(integers)); j++)
				takes_float ? printf(format, floats[j]) : printf(format, integers[j]);
			putchar('\n');
		}
}

static int into(char *buffer, size_t size, const char *format, ...)
{
	va_list values;
	int length;

	va_start(values, format);
	length = vsnprintf(buffer, size, format, values);
	va_end(values);
	return length;
}

int main(void)
{
	char buffer[16], unterminated[2] = {'o', 'k'};
	int count = -1;
	short short_count = -1;

	conversions("dxo", "", 0);
	conversions("u", "l", 0);
	conversions("fega", "", 1);
	printf("%hhd %hhu %hd %hX %zu %lld %ji %tx\n", 200, 300, 70000, -1, (size_t)-1, LLONG_MIN, 5l, 255l);
	printf("%f %F %e %G %5.1f %-6f| %06f\n", INFINITY, -INFINITY, strtod("nan", 0), INFINITY, 1e22, INFINITY, INFINITY);
	printf("[%*d] [%*d] [%.*d] [%.*d] [%*.*f]\n", 4, 1, -4, 1, 3, 1, -3, 1, 7, 2, 3.14159);
	printf("[%s] [%5s] [%-5s] [%.2s] [%.2s] [%c] [%3c] [%%] [%p] [%p]\n", "", "ab", "ab", "abc", unterminated, 'x', 'y',
		(void *)0, (void *)0x10);
	printf("%d\n", printf("%5d%s", 12, "abc"));
	printf("abc%n%5d%hn\n", &count, 1, &short_count);
	printf("%d %d\n", count, short_count);
	printf("%2$s %1$d %2$.1s %3$.1f\n", 4, "four", 4.25);
	for (size_t size = 0; size < 10; size++) {
		strcpy(buffer, "###########");
		count = into(buffer, size, "%s=%d,%.1f", "k", -1, 0.25);
		printf("%d %s\n", count, buffer);
	}
	printf("%d\n", snprintf(NULL, 0, "%100d", 1));
	return 0;
}
