/* Odd widths, 128 bits, bit-fields and the builtins on integers. */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>

typedef unsigned __int128 u128;
typedef __int128 i128;

static uint64_t state = 88172645463325252u, sum;

/* Often near a power of two, where carries and signs change. */
static uint64_t next(void) {
	state ^= state << 13, state ^= state >> 7, state ^= state << 17;
	return state & 3 ? state >> (state >> 8 & 63 & -(state >> 2 & 1)) : ((uint64_t)1 << (state >> 8 & 63)) - (state >> 4 & 3);
}

static void mix(u128 value) { sum = (sum ^ (uint64_t)value) * 1099511628211u + (uint64_t)(value >> 64); }
static void show(const char *what) { printf("%s %016lx\n", what, sum); }
static i128 negated(i128 value, int by) { return by ? ~value : value; }

#pragma pack(push, 1)
struct long_run { unsigned a : 29; int b : 31; unsigned c : 27; int d : 30; unsigned e : 25; long f : 47; };
#pragma pack(pop)
struct short_run { signed char tag; int low : 5; unsigned high : 19; _Bool flag : 1; };

#define OVERFLOWS(type, a, b) { \
	type result; \
	mix(__builtin_add_overflow((type)a, (type)b, &result)), mix(result); \
	mix(__builtin_sub_overflow((type)a, (type)b, &result)), mix(result); \
	mix(__builtin_mul_overflow((type)a, (type)b, &result)), mix(result); \
	mix(__builtin_add_overflow((long)a, (unsigned long)b, &result)), mix(result); }

int main(void) {
	for (int round = 0; round < 200; round++) {
		u128 a = next(), b = next();
		a |= (u128)next() << 64, b |= (u128)next() << 64 >> round % 128;
		i128 x = negated(a, round & 1), y = negated(b, round & 2);
		unsigned count = next() % 128;
		mix(a + b), mix(a - b), mix(a * b), mix(a << count), mix(a >> count), mix(x >> count), mix(x >> 70), mix(a << 5);
		mix(a < b), mix(a >= b), mix(x <= y), mix(x > y), mix(a == b), mix(x != y), mix((i128)(int)a), mix(round & 4 ? x : y);
		if (b && y != -1 && y)
			mix(a / b), mix(a % b), mix(x / y), mix(x % y);
		mix((u128)(double)(a >> 1)), mix((i128)(float)(x >> 2));
	}
	show("wide");
	for (int round = 0; round < 200; round++) {
		uint64_t a = next(), b = next();
		OVERFLOWS(int, a, b) OVERFLOWS(unsigned, a, b) OVERFLOWS(long, a, b) OVERFLOWS(unsigned long, a, b)
		OVERFLOWS(signed char, a, b) OVERFLOWS(unsigned short, a, b)
		mix(__builtin_popcount(a)), mix(__builtin_popcountl(a)), mix(__builtin_parityl(a)), mix(__builtin_ffs(a));
		mix(__builtin_bswap16(a)), mix(__builtin_bswap32(a)), mix(__builtin_bswap64(a)), mix(__builtin_clrsbl(a));
		mix(__builtin_clz(a | 1)), mix(__builtin_clzl(a | 1)), mix(__builtin_ctz(a | 1u << 31)), mix(__builtin_ctzl(a | 1ul << 63));
		mix(__builtin_abs((short)a)), mix(__builtin_expect(a, 0)), mix((signed char)a / 3), mix((short)a >> 3);
	}
	show("builtins");
	for (int round = 0; round < 50; round++) {
		struct long_run run = {0};
		struct short_run small = {0};
		run.a = next(), run.b = next(), run.c = next(), run.d = next(), run.e = next(), run.f = next();
		small.low = next(), small.high = next(), small.flag = next() & 1;
		mix(run.a), mix(run.b), mix(run.c), mix(run.d), mix(run.e), mix(run.f), mix(small.low), mix(small.high), mix(small.flag);
	}
	show("bit-fields");
	for (int value = -30; value < 300; value++)
		switch (value) {
		case -20 ... -1: mix(1);
		case 3: case 5: case 7: mix(2); break;
		case 100 ... 290: mix(3); break;
		case INT_MIN: case INT_MAX: break;
		default: mix(value);
		}
	show("switch");
	return sum % 100;
}
