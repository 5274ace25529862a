/* Who frees what, and when. */
#include "mended.h"
#include <setjmp.h>

struct node {
	struct node *next;
	int key;
};

static struct node *push(struct node *next, int key)
{
	struct node *node = malloc(sizeof *node);

	*node = (struct node){next, key};
	return node;
}

static void free_all(struct node *node)
{
	for (struct node *next; node; node = next)
		next = node->next, free(node);
}

void use_after_free_removing_while_walking(int mended, int key)
{
	struct node *head = push(push(push(NULL, 1), 2), 3), **link = &head;

	for (struct node *node = head; node; node = mended ? *link : node->next)
		if (node->key == key)
			*link = node->next, free(node);
		else
			link = &node->next;
	free_all(head);
}

int use_after_free_element_kept_across_growth(int mended, unsigned extra)
{
	int *items = calloc(4, sizeof *items), *first = items, result;

	if (extra % 8 > 5)
		items = realloc(items, 64);
	result = mended ? *items : *first;
	free(items);
	return result;
}

void use_after_free_assigning_to_itself(int mended, unsigned from, unsigned to)
{
	char *names[2] = {strdup("a"), strdup("b")}, *value = names[from % 2];

	if (!mended || from % 2 != to % 2) {
		free(names[to % 2]);
		names[to % 2] = strdup(value);
	}
	free(names[0]);
	free(names[1]);
}

int use_after_free_count_of_references_wraps(int mended, unsigned short holders)
{
	struct { unsigned char references; int value; } *shared = calloc(1, sizeof *shared);
	int value;

	if (!holders || (mended && holders > 254))
		return free(shared), -1;
	shared->references = holders + 1;
	if (--shared->references == 0)
		free(shared);
	value = shared->value;
	free(shared);
	return value;
}

void use_after_free_in_a_message(int mended, int status)
{
	char *name = strdup("job");

	if (!mended)
		free(name);
	if (status == 77)
		fprintf(stderr, "%s failed\n", name);
	if (mended)
		free(name);
}

void double_free_on_the_error_path(int mended, int version)
{
	char *header = malloc(4);

	if (version > 3) {
		free(header);
		if (mended)
			header = NULL;
	}
	free(header);
}

void double_free_of_a_shallow_copy(int mended, int copies)
{
	struct user { char *name; short age; } first = {strdup("ann"), 3}, second = {0};

	if (copies) {
		second = first;
		if (mended)
			second.name = strdup(first.name);
	}
	free(first.name);
	free(second.name);
}

void invalid_free_after_skipping_blanks(int mended)
{
	char text[4], *copy, *start;

	ANY_STRING(text);
	copy = strdup(text);
	start = copy + strspn(copy, " ");
	free(mended ? copy : start);
}

void invalid_free_of_the_small_buffer(int mended, unsigned char size)
{
	char small[16], *buffer = size <= 16 ? small : malloc(size);

	memset(buffer, 0, size);
	if (size >= 16 + mended)
		free(buffer);
}

void leak_of_a_replaced_value(int mended, unsigned first, unsigned second)
{
	static char *slots[4];

	slots[first % 4] = malloc(1);
	if (mended)
		free(slots[second % 4]);
	slots[second % 4] = malloc(2);
}

void leak_in_a_wide_table(int mended, unsigned first, unsigned second)
{
	static char *slots[500];

	slots[first % 500] = malloc(1);
	if (mended)
		free(slots[second % 500]);
	slots[second % 500] = malloc(2);
}

void leak_by_clearing_a_large_table(int mended)
{
	static struct { char *name, text[8000]; } state;

	state.text[0] = 1;
	state.name = malloc(1);
	if (mended)
		free(state.name);
	memset(&state, 0, sizeof state - 1);
}

void leak_of_a_cycle(int mended, int closes)
{
	struct node *tail = push(NULL, 0), *head = push(tail, 1);

	if (closes)
		tail->next = head;
	if (mended || !closes)
		free(head), free(tail);
}

void leak_of_a_member(int mended, int named)
{
	struct { char *name; } *user = malloc(sizeof *user);

	user->name = named == 5 ? strdup("ann") : NULL;
	if (mended)
		free(user->name);
	free(user);
}

int leak_past_a_jump(int mended, int token)
{
	static jmp_buf failure;
	char *scratch;

	if (setjmp(failure))
		return -1;
	scratch = malloc(8);
	if (token == '}') {
		if (mended)
			free(scratch);
		longjmp(failure, 1);
	}
	free(scratch);
	return 0;
}

void leak_of_the_line_buffer_at_the_end(int mended)
{
	char input[3], *line = NULL;
	size_t size = 0;
	FILE *stream = fmemopen(input, sizeof input, "r");

	ANY(input);
	while (getline(&line, &size, stream) > 0)
		free(line), line = NULL;
	if (mended)
		free(line);
	fclose(stream);
}

void leak_behind_a_linked_xor(int mended)
{
	static uintptr_t link;
	struct node *first = push(NULL, 1), *second = push(NULL, 2);

	link = (uintptr_t)first ^ (uintptr_t)second;
	if (mended)
		free((void *)(link ^ (uintptr_t)first));
	free(first);
	link = 0;
}

void leak_behind_a_header(int mended, unsigned char size)
{
	static char *text;

	text = (char *)malloc(size + 8) + 8;
	if (!mended)
		text = NULL;
}

static const char *label(int mended, unsigned char code)
{
	static char lasting[8];
	char passing[8], *text = mended ? lasting : passing;

	if (code < 3)
		return "low";
	sprintf(text, "%d", code);
	return text;
}

size_t use_after_return_of_a_label(int mended, unsigned char code) { return strlen(label(mended, code)); }

static struct node *waiters;

static void wait_for(int mended, int timed_out)
{
	struct node self = {waiters, 1};

	waiters = &self;
	if (mended || !timed_out)
		waiters = self.next;
}

int use_after_return_of_a_waiter(int mended, int timed_out)
{
	wait_for(mended, timed_out);
	return waiters ? waiters->key : 0;
}

int null_dereference_without_a_separator(int mended)
{
	char text[5], *equals;

	ANY_STRING(text);
	equals = strchr(text, '=');
	return mended && !equals ? -1 : equals[1];
}

int null_dereference_second_token(int mended)
{
	char text[5], *second;

	ANY_STRING(text);
	strtok(text, " ");
	second = strtok(NULL, " ");
	return mended && !second ? -1 : atoi(second);
}

int null_dereference_unknown_name(int mended, unsigned code)
{
	static const char *const names[8] = {"ok", "busy", [4] = "gone"};

	return code < 8 && (!mended || names[code]) ? strlen(names[code]) : 0;
}

int null_dereference_through_the_enclosing_struct(int mended, int present)
{
	struct item { long value; struct node link; } item = {7};
	struct node *link = present ? &item.link : NULL;
	struct item *outer = (struct item *)((char *)link - offsetof(struct item, link));

	return (mended ? link != NULL : outer != NULL) ? outer->value : 0;
}
