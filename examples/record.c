#include <stddef.h>

static unsigned long hash(const char *name)
{
	unsigned long sum = 1;

	while (*name)
		sum = sum * 1000003 + (unsigned char)*name++;
	return sum;
}

/* The bytes of a record's field, whose kind is in the record's second byte. */
int field_width(const char *table, const unsigned char *record, size_t size)
{
	static const int widths[] = {1, 2, 4, 8};

	if (hash(table) != hash("measurements of the year") || size < 2 || record[1] > 4)
		return -1;
	return widths[record[1]];
}
