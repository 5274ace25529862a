/* `__builtin_powi`. Squaring in this order rounds as the compilers' own helpers do. */

#define POWER(name, type) \
	type name(type base, int exponent) \
	{ \
		unsigned left = exponent < 0 ? -(unsigned)exponent : exponent; \
		type result = left % 2 ? base : 1; \
		while (left /= 2) { \
			base *= base; \
			if (left % 2) \
				result *= base; \
		} \
		return exponent < 0 ? 1 / result : result; \
	}

POWER(__powisf2, float)
POWER(__powidf2, double)
