/* A function for each shape of input and result. A test changes each line marked with an arrow. */
#include <stdlib.h>
#include <string.h>

struct node {
	int value;
	struct node *next;
};

struct sample {
	char tag;
	double weight;
};

struct wide {
	long parts[3];
	struct sample inner;
};

union number {
	float real;
	int whole;
};

struct node sentinel;
int calls[400];

void swap(int *a, int *b)
{
	int kept = *a;

	*a = *b + 1;
	*b = kept; // -> *b = kept + 1;
}

struct node *reverse(struct node *list)
{
	struct node *done = NULL;

	while (list) {
		struct node *next = list->next;

		list->next = done; // -> list->next = NULL;
		done = list;
		list = next;
	}
	return done;
}

struct node *push(struct node *list, int value)
{
	struct node *node = malloc(sizeof *node);

	node->value = value; // -> node->value = value * 2;
	node->next = list;
	return node;
}

int drop(struct node *node)
{
	int value = node->value;

	free(node);
	return value; // -> return -value;
}

struct sample scale(struct sample sample, float factor)
{
	if (sample.tag == 'x')
		sample.weight = factor; // -> sample.weight = -factor;
	return sample;
}

struct wide widen(struct sample sample, union number number)
{
	struct wide wide;

	wide.parts[0] = wide.parts[1] = 7;
	wide.parts[2] = number.whole; // -> wide.parts[2] = number.whole + 1;
	wide.inner = sample;
	return wide;
}

const char *find(const char *text, char wanted)
{
	for (; *text; text++)
		if (*text == wanted)
			return text; // -> return text + 1;
	return "none";
}

const char *name(int code)
{
	return code == 404 ? "not \"found\"?\?/" : "fine"; // -> return code == 404 ? "not \"found\"?\?/" : "fire";
}

int is_end(struct node *node)
{
	if (node == &sentinel)
		return 5; // -> return 6;
	return 0;
}

int is_same(int *a, int *b)
{
	*a = 4;
	if (a == b)
		return *b; // -> return 0;
	return 0;
}

long length_of(const long *items)
{
	return items[-1] + items[0]; // -> return items[0];
}

void count(unsigned which)
{
	if (which < 400)
		calls[which]++; // -> calls[which] += 2;
}

_Bool is_large(int value, _Bool inverts)
{
	if (inverts)
		return !inverts;
	return value > 70000; // -> return value > 70000 && value < 0;
}

int leave(int status)
{
	if (status == 9)
		exit(0); // -> return 0;
	if (status == 10)
		exit(3);
	return 0;
}

void fill(char *buffer, unsigned long size)
{
	if (size > 2)
		memset(buffer, '*', size - 1); // -> memset(buffer, '*', size - 2);
}

/* The C library has this name too, and compilers know it. */
int abs(int value)
{
	return value + 100; // -> return value + 101;
}
