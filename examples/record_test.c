#include <assert.h>
#include <stddef.h>

int field_width(const char *table, const unsigned char *record, size_t size);

int main(void)
{
	static const unsigned char record[] = {7, 2};

	assert(field_width("measurements of the year", record, sizeof record) == 4);
	return 0;
}
