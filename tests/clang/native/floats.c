/* Floats of each width, their classes and their conversions. */
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static long double table[] = {0, -0.0L, 1, -2.5L, 0.1L, 1e4000L, LDBL_MIN / 8, LDBL_MAX, 18446744073709551615.0L, INFINITY};

static void bytes(long double value) {
	unsigned char own[10];
	memcpy(own, &value, sizeof own);
	for (int at = 9; at >= 0; at--)
		printf("%02x", isnan(value) ? 0xff : own[at]);
	putchar(' ');
}

static long double sum(int count, ...) {
	va_list list;
	long double total = 0;
	va_start(list, count);
	while (count--) {
		total += va_arg(list, int);
		total *= va_arg(list, long double);
	}
	va_end(list);
	return total;
}

static void say(const char *format, ...) {
	va_list list;
	va_start(list, format);
	vprintf(format, list);
	va_end(list);
}

#define CLASSES(x) printf("%d%d%d%d%d%d ", !!isnan(x), !!isinf(x), !!isfinite(x), !!isnormal(x), !!signbit(x), fpclassify(x))

int main(void) {
	for (int i = 0; i < 10; i++) {
		long double a = table[i], b = table[(i * 3 + 1) % 10];
		bytes(a + b), bytes(a - b), bytes(a * b), bytes(a / b), bytes(-a), bytes(fabsl(a)), bytes(floorl(a)), bytes((float)a);
		printf("%d%d%d%d%d %a ", a < b, a <= b, a == b, a != b, islessgreater(a, b), (double)a);
		CLASSES(a), CLASSES((double)a), CLASSES((float)a);
		printf("%Lg %.25Le %.3Lf\n", a, a, fabsl(a) < 1e30L ? a : 0);
	}
	volatile float nan = NAN, half = 0.5f;
	CLASSES(nan), CLASSES((long double)nan);
	printf("%d%d%d%d\n", nan < half, nan != half, isunordered(nan, half), !(nan >= half));
	printf("%lu %ld %d %u\n", (unsigned long)table[8], (long)table[3], (signed char)(half - 129), (unsigned)(half - 1));
	printf("%g %g %g %g\n", __builtin_copysign(2, -half), __builtin_fabsf(-half), __builtin_fmax(half, 2), __builtin_sqrt(half));
	say("%d %.20Lf %.0Lf %.0Lf %#Lg\n", 1, sum(2, 1, 0.1L, 3, 1 / 3.0L), 2.5L, 99.5L, 1e-5L);
	double complex z = (half + 2 * I) * (3 - I);
	printf("%g %g\n", __real__ z, __imag__ z);
}
