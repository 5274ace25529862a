// paths: 4
// Below, above, equal, and the NaN that is none of them.
int test(float x, float y)
{
	if (x < y)
		return -1; // -> return -1 + 1;
	if (x > y)
		return 1; // -> return 1 + 1;
	if (x == y)
		return 0; // -> return 0 + 1;
	return 2; // -> return 2 + 1;
}
