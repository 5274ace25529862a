/* `mmap` and `munmap`. Each mapping is one object of whole pages. */
#include "file.h"

enum { PAGE = 4096, PROT_READ = 1, PROT_WRITE = 2, MAP_SHARED = 1, MAP_PRIVATE = 2, MAP_FIXED = 0x100010, MAP_ANONYMOUS = 0x20 };

#define FAILED ((void *)-1)
#define PAGES(size) (((size) + PAGE - 1) & -(size_t)PAGE)

/* Zeroed pages, or null. They are never a leak. */
void *__qsym_map(size_t);
/* Makes their object read-only, or not. */
void __qsym_protect(void *, int writes);

static struct mapping {
	struct mapping *next;
	char *start;
	size_t size;
	_Bool shares_file;
} *mappings;

static void protect(const struct mapping *mapping, int protection)
{
	if (!(protection & (PROT_READ | PROT_WRITE)) || (protection & PROT_WRITE && mapping->shares_file))
		__qsym_unmodelled("a mapping that cannot be read, or that writes to a file");
	__qsym_protect(mapping->start, protection & PROT_WRITE);
}

void *mmap(void *hint, size_t size, int protection, int flags, int descriptor, size_t offset)
{
	struct description *description = NULL;
	struct mapping *mapping;
	char *start;

	if (flags & MAP_FIXED)
		__qsym_unmodelled("a mapping at a fixed address");
	if (offset % PAGE)
		return errno = EINVAL, FAILED;
	if (!(flags & MAP_ANONYMOUS) && !(description = __qsym_description(descriptor)))
		return FAILED;
	if (!size || !(flags & (MAP_SHARED | MAP_PRIVATE)))
		return errno = EINVAL, FAILED;
	if (description && ACCESS(description) == O_WRONLY)
		return errno = EACCES, FAILED;
	if (description) {
		__qsym_take_for(description->file, REGULAR);
		if (description->file->type != REGULAR)
			return __qsym_answered(), __qsym_failed(), errno = ENODEV, FAILED;
		__qsym_own(description->file);
	}
	if (size > -(size_t)PAGE || !(start = __qsym_map(PAGES(size))))
		return errno = ENOMEM, FAILED;
	if (description) {
		size_t left = description->file->size - LEAST(offset, description->file->size);

		if (PAGES(size) > PAGES(left))
			__qsym_unmodelled("a mapping with pages past the end of its file");
		__qsym_assuming("a file does not change while it is mapped");
		memcpy(start, description->file->bytes + offset, LEAST(left, PAGES(size)));
	}
	mapping = __qsym_reserve(sizeof *mapping);
	*mapping = (struct mapping){mappings, start, PAGES(size), description && flags & MAP_SHARED};
	protect(mappings = mapping, protection);
	return start;
}

void *mmap64(void *hint, size_t size, int protection, int flags, int descriptor, size_t offset)
{
	return mmap(hint, size, protection, flags, descriptor, offset);
}

static struct mapping **whole(const void *start, size_t size)
{
	struct mapping **link = &mappings;

	while (*link && (*link)->start != start)
		link = &(*link)->next;
	if (!*link || (*link)->size != PAGES(size))
		__qsym_unmodelled("a change to anything but one whole mapping");
	return link;
}

int munmap(void *start, size_t size)
{
	struct mapping **link;

	if (!size || start == FAILED)
		return errno = EINVAL, -1;
	link = whole(start, size);
	*link = (*link)->next;
	__qsym_release(start);
	return 0;
}

int mprotect(void *start, size_t size, int protection) { return protect(*whole(start, size), protection), 0; }
