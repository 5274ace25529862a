// paths: 14
// A value is doubled up to six times and compared with a goal: two ends for each count.
int test(unsigned long value, long count, unsigned long goal)
{
	for (count = (unsigned long)count % 7; count; count--)
		value += value;
	if (value == goal)
		return 1; // -> return 1 + 1;
	return 0; // -> return 0 + 1;
}
