/* The functions of math.h whose results are exact, so that every maths library agrees. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

static double (*const unary[])(double) = {fabs, floor, ceil, trunc, round, rint, sqrt};
static float (*const single[])(float) = {fabsf, floorf, roundf, sqrtf};
static double (*const binary[])(double, double) = {copysign, fmin, fmax, fdim, fmod};

/* The sign of a NaN depends on the processor. */
static void show(double value)
{
	isnan(value) ? printf(" nan") : printf(" %a", value);
	if (errno)
		printf("!%d", errno);
	errno = 0;
}

int main(void)
{
	const double values[] = {0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.75, 0.49999999999999994, 1e18, 5e-324, INFINITY, -INFINITY, fabs(NAN)};

	puts("start");
	errno = 0;
	for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
		double x = values[i], whole;
		int exponent;

		for (size_t j = 0; j < sizeof unary / sizeof *unary; j++)
			show(unary[j](x));
		for (size_t j = 0; j < sizeof single / sizeof *single; j++)
			show(single[j](x));
		for (size_t j = 0; j < sizeof binary / sizeof *binary; j++) {
			show(binary[j](x, -2));
			show(binary[j](3, x));
		}
		show(modf(x, &whole));
		show(whole);
		show(frexp(x, &exponent));
		show(ldexp(x, 3));
		show(ldexp(x, -1080));
		show(ldexp(x, 1030));
		printf(" %d %d %d %d", exponent, fpclassify(x), !!isinf(x), !!isfinite(x));
		printf(" %ld %ld\n", isfinite(x) ? lround(x) : 0, isfinite(x) ? lrint(x) : 0);
	}
	show(pow(2, 10));
	show(log(0));
	show(log(-1));
	show(exp(1000));
	putchar('\n');
	return 0;
}
