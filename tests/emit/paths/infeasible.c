// paths: 3
// The innermost branch contradicts the two tests above it.
int test(int a, int b)
{
	if (a < b)
		if (b < 0) {
			if (a >= 0)
				return 3;
			return 2; // -> return 2 + 1;
		} else
			return 1; // -> return 1 + 1;
	return 0; // -> return 0 + 1;
}
