/* What is simply said with other functions of the library. */
#include "prelude.h"

void *aligned_alloc(size_t, size_t);
size_t strlcpy(char *, const char *, size_t);

int posix_memalign(void *result, size_t alignment, size_t size)
{
	void *block;

	if (alignment < __qsym_word_size() || alignment & (alignment - 1))
		return EINVAL;
	if (!(block = aligned_alloc(alignment, size)))
		return ENOMEM;
	STORE_POINTER(result, block);
	return 0;
}

void *memccpy(char *target, const char *source, int last, size_t most)
{
	size_t before = __qsym_span(source, most, &(char){last}, 1, 1);

	memcpy(target, source, before + (before < most));
	return before < most ? target + before + 1 : NULL;
}

size_t strlcat(char *target, const char *source, size_t size)
{
	size_t used = strnlen(target, size);

	__qsym_room(target, size);
	return used + strlcpy(target + used, source, size - used);
}

size_t strxfrm(char *target, const char *source, size_t size) { return strlcpy(target, source, size); }
