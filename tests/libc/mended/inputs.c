/* Pointer parameters, with no harness. */
#include "mended.h"

struct tree {
	struct tree *left, *right;
	int key;
};

struct link {
	struct link *previous, *next;
	char *name;
};

struct buffer {
	char *bytes;
	size_t used, room;
};

int null_dereference_of_the_other_child(int mended, struct tree *tree)
{
	if (!tree->left && !tree->right)
		return 0;
	return mended && !tree->left ? tree->right->key : tree->left->key;
}

int null_dereference_after_a_search(int mended, struct tree *tree, int key)
{
	while (tree && tree->key != key)
		tree = key < tree->key ? tree->left : tree->right;
	return mended && !tree ? -1 : tree->key;
}

void use_after_free_of_a_parent(int mended, struct tree *tree)
{
	if (!tree)
		return;
	use_after_free_of_a_parent(mended, tree->left);
	if (!mended)
		free(tree);
	use_after_free_of_a_parent(mended, tree->right);
	if (mended)
		free(tree);
}

void double_free_of_a_name(int mended, struct link *link, int failed)
{
	if (failed) {
		free(link->name);
		if (mended)
			link->name = NULL;
	}
	free(link->name);
	free(link);
}

int leak_when_a_name_is_refused(int mended, struct link *link, const char *name)
{
	char *copy = strdup(name);

	if (*copy == '.') {
		if (mended)
			free(copy);
		return -1;
	}
	link->name = copy;
	return 0;
}

void out_of_bounds_copy_by_a_loop(int mended, const char *name)
{
	char copy[16];
	size_t at = 0;

	for (; name[at] && (!mended || at < sizeof copy - 1); at++)
		copy[at] = name[at];
	copy[at] = 0;
}

void out_of_bounds_copy_after_a_loose_check(int mended, const char *name)
{
	char copy[32];

	if (strlen(name) + mended <= sizeof copy)
		strcpy(copy, name);
}

void out_of_bounds_copy_of_a_measured_string(int mended, const char *name)
{
	char copy[20];
	size_t length = strlen(name);

	if (!mended || length <= sizeof copy)
		memcpy(copy, name, length);
}

void out_of_bounds_length_field(int mended, const unsigned char *packet)
{
	char name[64];

	if (!mended || packet[0] <= sizeof name)
		memcpy(name, packet + 1, packet[0]);
}

void out_of_bounds_collecting_too_many(int mended, const int *items, int count)
{
	int kept[10];

	for (int at = 0; at < count && (!mended || at < 10); at++)
		kept[at] = items[at];
}

char *out_of_bounds_quoting_doubles_the_length(int mended, const char *text)
{
	char *quoted = malloc(strlen(text) * (1 + mended) + 1), *out = quoted;

	for (; *text; *out++ = *text++)
		if (*text == '"')
			*out++ = '\\';
	*out = 0;
	return quoted;
}

void out_of_bounds_after_growing_too_little(int mended, struct buffer *buffer, const char *text)
{
	size_t length = strlen(text);

	if (!length || buffer->used > 100)
		return;
	buffer->bytes = realloc(buffer->bytes, buffer->used + length + mended);
	strcpy(buffer->bytes + buffer->used, text);
}

void out_of_bounds_range_of_two_pointers(int mended, const char *start, const char *end)
{
	char copy[8];

	if ((size_t)(end - start) <= sizeof copy + !mended)
		memcpy(copy, start, end - start);
}

int division_by_zero_averaging_nothing(int mended, const struct link *link)
{
	int total = 0, count = 0;

	for (; link; link = link->next)
		total += *link->name, count++;
	return mended && !count ? 0 : total / count;
}
