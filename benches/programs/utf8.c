/* Decodes UTF-8 and encodes it again: shifts and masks across several bytes. */
#include "harness.h"
#ifndef N
#define N 6
#endif

static int encode(unsigned point, unsigned char *out) {
	if (point < 0x80) {
		out[0] = point;
		return 1;
	}
	int length = point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
	for (int i = length - 1; i > 0; i--, point >>= 6)
		out[i] = 0x80 | (point & 0x3f);
	out[0] = 0xff00 >> length | point;
	return length;
}

int main(void) {
	static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
	unsigned char text[N], again[4];
	klee_make_symbolic(text, sizeof text, "text");
	for (int at = 0, length; at < N; at += length) {
		unsigned point = text[at];
		if (point < 0x80)
			length = 1;
		else if (point >> 5 == 6)
			length = 2, point &= 0x1f;
		else if (point >> 4 == 14)
			length = 3, point &= 0xf;
		else if (point >> 3 == 30)
			length = 4, point &= 7;
		else
			return 1;
		if (at + length > N)
			return 2;
		for (int i = 1; i < length; i++) {
			if (text[at + i] >> 6 != 2)
				return 3;
			point = point << 6 | (text[at + i] & 0x3f);
		}
		if (point < least[length])
			return 4;
		if (encode(point, again) != length)
			abort();
		for (int i = 0; i < length; i++)
			if (again[i] != text[at + i])
				abort();
	}
	return 0;
}
