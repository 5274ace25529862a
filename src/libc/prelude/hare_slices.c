/* Hare's `append`, `insert` and `delete` change a slice's length, then call these to resize it. */
#include "prelude.h"

struct slice {
	void *data;
	size_t length, capacity;
};

void *resize(void *, size_t) __asm__("rt.realloc");
void abort(void);

_Bool ensure(struct slice *, size_t) __asm__("rt.ensure");
void unensure(struct slice *, size_t) __asm__("rt.unensure");

static void set_capacity(struct slice *slice, size_t capacity, size_t each)
{
	if (capacity == slice->capacity)
		return;
	slice->data = resize(slice->data, capacity * each);
	slice->capacity = capacity;
	if (!slice->data && capacity * each)
		abort();
}

_Bool ensure(struct slice *slice, size_t each)
{
	size_t capacity = slice->capacity ? slice->capacity : slice->length;

	for (; capacity < slice->length; capacity *= 2)
		if (capacity * 2 < capacity)
			abort();
	set_capacity(slice, capacity, each);
	return 1;
}

void unensure(struct slice *slice, size_t each)
{
	size_t capacity = slice->capacity;

	while (capacity > slice->length)
		capacity /= 2;
	set_capacity(slice, capacity * 2, each);
}
