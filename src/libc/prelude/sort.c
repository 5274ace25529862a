/* A merge sort, so that equal elements keep their order as they do in glibc. */
#include "prelude.h"

struct order {
	size_t each;
	int (*compare)(const void *, const void *, void *);
	void *context;
	char *spare;
};

static void sort(char *base, size_t count, const struct order *order)
{
	size_t each = order->each, half = count / 2;
	char *left = base, *middle = base + half * each, *right = middle, *end = base + count * each, *out = order->spare;

	if (count < 2)
		return;
	sort(base, half, order);
	sort(middle, count - half, order);
	for (; left < middle && right < end; out += each) {
		if (order->compare(left, right, order->context) <= 0) {
			memcpy(out, left, each);
			left += each;
		} else {
			memcpy(out, right, each);
			right += each;
		}
	}
	memcpy(out, left, middle - left);
	memcpy(base, order->spare, right - base);
}

/* This holds even for an array that is too short to compare anything. */
static void need_comparison(_Bool is_given)
{
	if (!is_given)
		__qsym_misuse("the function that compares is null");
}

void qsort_r(void *base, size_t count, size_t each, int (*compare)(const void *, const void *, void *), void *context)
{
	char spare[count * each];

	need_comparison(compare);
	/* Checks the whole array before any of it is compared. */
	memcpy(spare, base, count * each);
	sort(base, count, &(struct order){each, compare, context, spare});
}

/* A function of two parameters ignores a third argument. */
void qsort(void *base, size_t count, size_t each, int (*compare)(const void *, const void *, void *))
{
	qsort_r(base, count, each, compare, NULL);
}

void *bsearch(const void *key, char *base, size_t count, size_t each, int (*compare)(const void *, const void *))
{
	need_comparison(compare);
	__qsym_room(base, count * each);
	for (size_t low = 0, high = count; low < high;) {
		size_t middle = (low + high) / 2;
		int order = compare(key, base + middle * each);

		if (order == 0)
			return base + middle * each;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}
