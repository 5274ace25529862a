/* A call must fit its callee, and a constant must fit its type. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int one(int a) { return a; }
static int second(int a, int b) { return b; }
static int length(const char *text) { return text != 0; }
__attribute__((nonnull(2))) static int needs_text(const char *optional, const char *text) { return optional == text; }
__attribute__((returns_nonnull)) static char *never_null(char *text) { return text; } // here
_Noreturn static void stop(int really) { if (really) exit(1); } // here

static long next_long(int count, ...) {
	va_list values;
	va_start(values, count);
	long value = va_arg(values, long); // here
	va_end(values);
	return value;
}

static int say(const char *format, ...) {
	va_list values;
	va_start(values, format);
	vprintf(format, values); // here
	va_end(values);
	return 0;
}

int bad_call_too_few(void) { return ((int (*)(int))second)(1); } // here

int bad_call_too_many(int which) {
	void *table[] = {second, one};
	return ((int (*)(int, int))table[which & 1])(1, 2); // here
}

double bad_call_result(void) {
	double (*function)(int) = (double (*)(int))one;
	return function(1); // here
}

long bad_call_int_for_long(void) { return next_long(1, 2); }
long bad_call_double_for_long(void) { return next_long(1, 2.0); }
int bad_argument_null(int which) { return needs_text(0, which ? "" : 0); } // here
char *bad_argument_null_result(void) { return never_null(0); }
void unreachable_return(int really) { stop(really); }

void bad_argument_int_for_long(int value) { printf("%ld", value); } // here
void bad_argument_int_for_double(void) { printf("%f %d", 1, 2.0); } // here
void uninitialized_missing(void) { printf("%d %d", 1); } // here
void bad_argument_skipped(void) { printf("%2$d", 1, 2); } // here
void bad_argument_in_list(size_t size) { say("%d", size); }

int bad_argument_writable_count(void) {
	char format[] = "%n";
	int count;
	printf(format, &count); // here
	return count;
}

long bad_argument_scanned_short(void) {
	struct { long first, second; } both = {0};
	sscanf("1", "%d", &both.first); // here
	return both.first;
}

int uninitialized_argument(void) {
	int unset;
	return second(unset, 1); // here
}

long signed_overflow_constant(int which) { return which ? INT_MAX + 1 : 0; } // here
int signed_overflow_constant_shift(void) { return 3 << 31; } // here
int ok_shifts_that_gcc_defines(signed char value) { return (1 << 31) ^ (value << 1) ^ (-1 << 4); }
long signed_overflow_magnitude(long value) { return labs(value); } // here
unsigned bad_shift_constant(int which) { return which ? 1u << 40 : 0; } // here
int bad_conversion_constant(int which) { return which ? (int)1e30 : 0; } // here
int bad_call_constant_with_no_bits(void) { return __builtin_ctz(0); } // here
void bad_argument_no_conversion(void) { printf("100%y"); } // here
int division_by_zero_constant(int which) { return which ? 1 / 0 : 0; } // here

int out_of_bounds_constant(void) {
	static struct { int table[2], after; } global;
	return global.table[2]; // here
}

int ok_loose_types(unsigned char byte) {
	unsigned (*function)(void *) = (unsigned (*)(void *))length;
	int (*unprototyped)() = second;
	char text[4];
	short small;
	say("%c %hhu %lu %s %.1f %Lg", byte, byte, 1L, "", 1.5f, 1.0L);
	sscanf("ab 1", "%3s %*c%hd", text, &small);
	return function(text) + unprototyped(1, 2) + next_long(1, text - text);
}

int ok_null_with_no_bytes(size_t none) {
	char *nothing = 0;
	memcpy(nothing, nothing, none & 0);
	return strncmp(nothing, "", 0);
}

int ok_callers_text(const char *text) { return needs_text(0, text); }

unsigned ok_barriers(unsigned value) {
	unsigned copy;
	__asm__("" : "=r"(copy) : "0"(value));
	__asm__ volatile("" : "+g"(copy) : : "memory");
	return 1 / (copy == value);
}
