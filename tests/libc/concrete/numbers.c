/* Numbers from text, with their ends and errno. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char *integers[] = {
	"", " ", "-", "0", "-0", "+12", " \t\n-12x", "- 1", "0x", "0xg", "0X1f", "-0x10", "00x1", "017", "089", "zZ", "101",
	"2147483648", "9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
	"18446744073709551615", "18446744073709551616", "-18446744073709551615", "-99999999999999999999999",
	"0xffffffffffffffff0", "000000000000000000000000000001",
};
static const char *floats[] = {
	"", ".", "-.", "1", "-0", " +1.5x", ".5", "5.", "1e", "1e+", "1e-2", "1E3", "0.1", "1e22", "1e23", "8.5e-7",
	"123456789012345678901234567890", "9007199254740993", "1e308", "1e309", "1e39", "1e-400", "4.9e-324", "0e999999999999",
	"0x", "0x.", "0x1.8p1", "0X.8", "0x1p", "0x1p-1074", "inf", "-INFINITY", "infin", "in", "nan", "NAN(12)", "nan(", "1.2.3",
};
static const int bases[] = {0, 2, 10, 16, 36};

int main(void)
{
	char *end;

	for (size_t i = 0; i < sizeof integers / sizeof *integers; i++) {
		printf("%d %ld", atoi(integers[i]), atol(integers[i]));
		for (size_t j = 0; j < sizeof bases / sizeof *bases; j++) {
			errno = 0;
			printf(" | %ld", strtol(integers[i], &end, bases[j]));
			printf(" %ld %d", end - integers[i], errno);
			errno = 0;
			printf(" %lx", strtoul(integers[i], NULL, bases[j]));
			printf(" %d", errno);
		}
		putchar('\n');
	}
	printf("%ld", strtol("1", NULL, 1));
	printf(" %d\n", errno);
	for (size_t i = 0; i < sizeof floats / sizeof *floats; i++) {
		errno = 0;
		printf("%a", strtod(floats[i], &end));
		printf(" %ld %d", end - floats[i], errno);
		errno = 0;
		printf(" %a", strtof(floats[i], NULL));
		printf(" %d\n", errno);
	}
	printf("%d %ld %d %d %g\n", abs(-3), labs(-1l << 40), div(-7, 2).quot, div(-7, 2).rem, atof("2.5e1"));
	return 0;
}
