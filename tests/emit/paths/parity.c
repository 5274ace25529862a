// paths: 2
// A concrete loop forks nothing; only the last test depends on the input.
unsigned test(unsigned start)
{
	for (unsigned i = 1; i <= 10; i++)
		start += i;
	if (start % 2)
		return start; // -> return start + 1;
	return start + 1; // -> return start + 1 + 1;
}
