/* The mean of some scores. It has two bugs, which the tutorial finds. */
int average(const int *scores, int count)
{
	int sum = 0;
	for (int i = 0; i < count; i++)
		sum += scores[i];
	return sum / count;
}
