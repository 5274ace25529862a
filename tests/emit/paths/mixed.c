// paths: 4
// A 64-bit integer and a double meet in one sum, whose size picks the scaling.
double test(long whole, double part)
{
	double sum = whole % 2 ? whole - part : whole + part;
	if (sum < 10)
		return sum * 2; // -> return sum * 2 + 1;
	return sum / 2; // -> return sum / 2 + 1;
}
