/* Parses a decimal number with a check for overflow, and prints it again. */
#include "harness.h"
#ifndef N
#define N 4
#endif

int main(void) {
	char text[N], again[N];
	unsigned number = 0;
	int length = 0;
	klee_make_symbolic(text, sizeof text, "text");
	for (; length < N; length++) {
		unsigned digit = text[length] - '0';
		if (digit > 9)
			break;
		if (number > (65535 - digit) / 10)
			return -1;
		number = number * 10 + digit;
	}
	for (int i = length; i-- > 0; number /= 10)
		again[i] = '0' + number % 10;
	for (int i = 0; i < length; i++)
		if (again[i] != text[i])
			abort();
	return length;
}
