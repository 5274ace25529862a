/* What the entry hands back must be set and alive, and its exit handlers must work. */
#include <stdlib.h>
#include <string.h>

struct token { char kind; int value; };
struct span { const char *start; long length, spare; };
struct named { char name[16]; union { int small; long large; } number; unsigned flag : 1; };

struct span use_after_return_in_struct(void) {
	char text[4] = "abc";
	return (struct span){text, 3};
} // here

void use_after_return_stored(int **out) {
	int local = 0;
	*out = &local;
} // here

char *use_after_return_on_one_side(int which) {
	static char kept[4];
	char local[4];
	return which ? kept : local; // here
}

char *use_after_free_result(void) {
	char *block = malloc(4);
	free(block);
	return block; // here
}

struct token uninitialized_member(void) {
	struct token token;
	token.kind = 1;
	return token; // here
}

void uninitialized_stored_member(struct token *out) {
	struct token token;
	token.value = 1;
	*out = token;
} // here

void uninitialized_stored_byte(char *out) {
	char unset;
	*out = unset;
} // here

static char *buffer;
static int *remembered;
static void release(void) { free(buffer); } // here
static void look(void) { exit(*remembered); } // here

void double_free_at_exit(void) {
	buffer = malloc(4);
	atexit(release);
	free(buffer);
}

void use_after_return_at_exit(void) {
	int local = 0;
	remembered = &local;
	atexit(look);
}

void ok_freed_at_exit(void) {
	buffer = malloc(4);
	atexit(release);
}

struct token ok_padding(int value) { return (struct token){'n', value}; }

void ok_stored_padding(struct token *out, unsigned char *bytes) {
	struct token token;
	token.kind = token.value = 1;
	*out = token;
	memcpy(bytes, &token, sizeof token);
}

struct named ok_spare_bytes(void) {
	struct named named;
	strcpy(named.name, "a");
	named.number.small = named.flag = 1;
	return named;
}

static int sink;
static int falls_off(int which) { if (which) return 1; }
void uninitialized_stored_in_global(int which) { sink = falls_off(which); } // here
