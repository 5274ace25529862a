/* Every local ends with its block, a constant does not change, and the stack has an end. */
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

static void set(int *at, int value) { *at = value; } // here
static int get(const int *at) { return *at; } // here
static void clear(int **at) { **at = 0; }

int use_after_scope_literal(int which) {
	int *chosen = &(int){1};
	if (which)
		chosen = &(int){2};
	return *chosen; // here
}

int use_after_scope_in_switch(int which) {
	int other = 0, *kept = &other;
	switch (which) {
		int bypassed;
	case 1:
		set(kept = &bypassed, 1);
	}
	return get(kept);
}

int use_after_scope_earlier_round(void) {
	int total = 0, *previous = 0;
	for (int i = 0; i < 2; i++) {
		int current = i;
		total += previous ? get(previous) : 0;
		previous = &current;
	}
	return total;
}

int use_after_scope_array(unsigned char count) {
	int *kept;
	{
		int values[count + 1];
		set(kept = values, 1);
	}
	return get(kept);
}

int read_only_write_scalar(void) {
	const int limit = 3;
	*(int *)&limit = 4; // here
	return limit;
}

int read_only_write_array(int first) {
	const int pair[2] = {first, 2};
	set((int *)pair + 1, 0);
	return pair[0];
}

void read_only_write_parameter(const char *text) {
	if (*text)
		*(char *)text = 'x'; // here
}

int stack_overflow_array(void) {
	char large[9 << 20]; // here
	return memset(large, 0, 1) != 0;
}

int stack_overflow_variable_array(unsigned size) {
	char scratch[size | 1]; // here
	return scratch[0] = 1;
}

static int descend(int depth) {
	char frame[1 << 16]; // here
	frame[depth & 1] = 0;
	return depth ? descend(depth - 1) : frame[0];
}

int stack_overflow_recursion(void) { return descend(200); }

int bad_value_array_size(signed char count) {
	int values[count]; // here
	return sizeof values;
}

int bad_value_bool(unsigned char byte) {
	union { unsigned char byte; bool flag; } both = {byte};
	return both.flag; // here
}

static jmp_buf target;

int uninitialized_after_jump(void) {
	int stage = 0;
	if (setjmp(target))
		return stage; // here
	stage = 1;
	longjmp(target, 1);
}

int ok_after_jump(int unchanged) {
	volatile int stage = 0;
	if (setjmp(target))
		return stage ^ unchanged;
	stage = 1;
	longjmp(target, 1);
}

int ok_literals_and_labels(unsigned char rounds) {
	int total = 0;
	for (int i = 0; i < rounds % 4; i++) {
		if (i == 1)
			goto next;
		int value = get(&(int){i});
		total += get(&value);
	next:;
		int later = 0, *cleaned __attribute__((cleanup(clear))) = &later;
		total += get(cleaned);
	}
	return total;
}

int ok_constants_in_a_loop(int first) {
	int total = 0;
	for (int i = 0; i < 3; i++) {
		const int pair[2] = {first & 1,
		                     i};
		const struct { const int *pair; int count; } both = {pair, 2};
		total += get(both.pair) + get(&both.count);
	}
	return total;
}

int ok_stack_is_given_back(void) {
	int total = 0;
	for (int i = 0; i < 64; i++) {
		char scratch[(1 << 20) + i];
		total += scratch[i] = 1;
	}
	return total + descend(100);
}

int ok_callers_bool(void *context) { return *(bool *)context; }

int use_after_scope_past_a_computed_jump(void) {
	void *next = &&inside;
	int *kept = 0;
	goto *next;
inside: {
		int local = 1;
		kept = &local;
		next = &&outside;
		goto *next;
	}
outside:
	return *kept; // here
}

int ok_computed_jump_within_a_block(void) {
	void *next = &&first;
	goto *next;
first: {
		int local = 1, *kept = &local;
		next = &&second;
		goto *next;
	second:
		return *kept;
	}
}
