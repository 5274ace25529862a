/* A harness states a property: here, that a varint decodes to what was encoded. */
#include <qsym.h>

static int encode(unsigned value, unsigned char *out) {
	int length = 0;
	for (; value >= 0x80; value >>= 7)
		out[length++] = value | 0x80;
	out[length++] = value;
	return length;
}

static unsigned decode(const unsigned char *in) {
	unsigned value = 0;
	for (int shift = 0;; shift += 7, in++) {
		value |= (*in & 0x7fu) << shift;
		if (*in < 0x80)
			return value;
	}
}

int main(void) {
	unsigned value;
	unsigned char bytes[5];
	qsym_make_symbolic(&value, sizeof value, "value");
	int length = encode(value, bytes);
	qsym_assert(decode(bytes) == value);
	return length;
}
