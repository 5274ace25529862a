/* A pointer keeps the bounds of its member or row, and the idioms that leave one raise no alarm. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct account { int id; char name[8]; int admin; };
struct header { char tag[4]; int size; };
struct cell { int x, y; };
struct board { struct cell cells[3]; struct cell spare; };
struct tail { int count; int values[4]; };

static void fill(char *to, int count) {
	for (int i = 0; i < count; i++)
		to[i] = 'x'; // here
}

static int sum(const int *from, int count) {
	int total = 0;
	while (count--)
		total ^= *from++; // here
	return total;
}

static void mark(struct cell *cells, int at) { cells[at].x = 1; } // here
static char before(const char *text) { return text[-1]; } // here
static void wipe(void *start, size_t size) { memset(start, 0, size); }

int out_of_bounds_in_helper(unsigned char count) {
	struct account account = {0};
	fill(account.name, count % 10);
	return account.admin;
}

int out_of_bounds_through_memory(unsigned char at) {
	struct account account = {0};
	struct { char *text; } holder = {account.name}, copy = holder;
	return at <= 8 ? copy.text[at] : 0; // here
}

int out_of_bounds_after_a_choice(int which, unsigned char at) {
	struct { char small[2], large[16]; } both = {0};
	char *chosen = which ? both.small : both.large;
	return at < 16 ? chosen[at] : 0; // here
}

int out_of_bounds_when_set_on_one_side(int which, unsigned char at) {
	struct account account = {0};
	char *text;
	if (which)
		text = account.name;
	return which && at < 12 ? text[at] : 0; // here
}

int out_of_bounds_before_the_member(void) {
	struct account account = {0};
	return before(account.name);
}

int out_of_bounds_in_array_of_structs(unsigned char at) {
	struct board board = {0};
	mark(board.cells, at % 4);
	return board.spare.x;
}

int out_of_bounds_in_chosen_element(unsigned char which) {
	struct account accounts[3] = {0};
	fill(accounts[which % 2].name, 9);
	return accounts[0].admin;
}

int out_of_bounds_in_row(unsigned char row) {
	int grid[3][4] = {0};
	return sum(grid[row % 2], 5);
}

int out_of_bounds_in_last_member(void) {
	struct tail tails[2] = {0}, *first = tails;
	return sum(first->values, 5);
}

int out_of_bounds_in_search_result(void) {
	struct account account = {1, "ab:cd"};
	fill(strchr(account.name, ':'), 7);
	return account.admin;
}

int out_of_bounds_unterminated(void) {
	struct header header = {"RIFF", 0};
	return printf("%s", header.tag); // here
}

static struct header first_global;
static struct account later_global;
static int global_grid[2][4];

int out_of_bounds_in_first_member_of_global(void) {
	fill(first_global.tag, 5);
	return first_global.size;
}

int out_of_bounds_in_later_member_of_global(void) {
	char *name = later_global.name + 1;
	fill(name, 8);
	return later_global.admin;
}

int out_of_bounds_in_row_of_global(void) { return sum(global_grid[0], 5); }

int out_of_bounds_address_past_the_end(unsigned char at) {
	int table[4] = {0};
	return at < 6 && &table[at] == table; // here
}

int out_of_bounds_wrapping_offset(size_t offset) {
	char block[8], *start = block;
	return start + offset < block + 8; // here
}

int out_of_bounds_difference(void) {
	char one[4], other[4];
	return one - other; // here
}

int null_dereference_offset(int step) {
	char *nothing = 0;
	return nothing + step != 0; // here
}

int *null_dereference_member_address(void) {
	struct account *nobody = 0;
	return &nobody->admin; // here
}

size_t null_dereference_member_offset(void) {
	struct account *nobody = 0;
	return (size_t)&nobody->admin; // here
}

size_t ok_offset_from_a_constant_null(void) { return (size_t)&((struct account *)0)->admin; }

int misaligned_struct(unsigned char at) {
	_Alignas(8) char block[32] = {0};
	char *start = block + at % 4;
	return ((struct account *)start)->name[0]; // here
}

int misaligned_assignment(unsigned char at) {
	_Alignas(8) char block[sizeof(struct account) + 4] = {0};
	char *start = block + at % 4;
	struct account copy = *(struct account *)start; // here
	return copy.admin;
}

struct wide { _Alignas(64) long first; long rest[3]; };
struct wide ok_wide_copies(struct wide passed, struct wide *target, const struct wide *source) {
	*target = *source;
	struct wide copy = passed;
	return target->first ? copy : *source;
}

int ok_wide_argument(void) {
	struct wide first = {1}, second = {2};
	return ok_wide_copies(first, &first, &second).first;
}

struct __attribute__((packed)) tight { char tag; struct account inner; };
void ok_packed_assignment(struct tight *target, const struct account *source) { target->inner = *source; }

unsigned misaligned_parameter(const unsigned char *bytes) { return *(const unsigned *)bytes; } // here

int misaligned_small_array(void) {
	char block[8] = {0}, *start = block;
	return *(int *)start; // here
}

int misaligned_promise(void) {
	_Alignas(16) char block[32] = {0};
	return *(char *)__builtin_assume_aligned(block + 4, 16); // here
}

int ok_callers_promise(void *bytes) { return *(int *)__builtin_assume_aligned(bytes, 16); }

int overlap_of_assignment(void) {
	int words[3] = {0};
	*(struct cell *)words = *(struct cell *)(words + 1); // here
	return words[0];
}

int ok_back_to_the_struct(void) {
	struct account account = {7};
	struct header header = {"", 7};
	char *name = account.name, *tag = header.tag;
	size_t offset = offsetof(struct account, name);
	wipe(name - offsetof(struct account, name), sizeof account);
	return ((struct account *)(name - offset))->admin + ((struct header *)tag)->size + *(int *)((uintptr_t)name - offset);
}

int ok_all_the_rows(void) {
	int grid[2][4];
	memset(grid[0], 0, sizeof grid);
	return sum(&grid[0][0], 8) + sum((int *)grid, 8) + sum(&global_grid[0][0], 8) + sum((int *)global_grid, 8);
}

int ok_whole_global(void) {
	wipe(&first_global, sizeof first_global);
	fill((char *)&later_global + 4, 12);
	memset(&later_global.name, 0, 12);
	return first_global.size;
}

int ok_longer_last_member(void) {
	struct tail *tail = calloc(1, sizeof *tail + 5 * sizeof(int));
	int total = tail ? sum(tail->values, 9) : 0;
	free(tail);
	return total;
}

size_t ok_callers_string(const struct header *header) { return strlen(header->tag); }
int ok_callers_alignment(void *context) { return ((struct account *)context)->admin; }
const int *ok_callers_offset(const int *start, size_t step) { return start + step; }

int ok_no_offset_from_null(void) {
	char *nothing = 0;
	size_t none = 0;
	return nothing + none == 0;
}

long ok_aligned_by_hand(unsigned char skew) {
	char block[40] = {0}, *at = block + skew % 8;
	while ((uintptr_t)at % 8)
		at++;
	return *(long *)at;
}

static int assign_often(int distance) {
	int words[8] = {0};
	for (int round = 0; round <= 1000; round++) {
		int *source = words + 3 + (round == 1000 ? distance : 0);
		*(struct cell *)(words + 3) = *(struct cell *)source; // here
	}
	return words[3];
}

int overlap_below_in_a_long_run(void) { return assign_often(-1); }
int overlap_above_in_a_long_run(void) { return assign_often(1); }
int ok_neighbours_in_a_long_run(void) { return assign_often(-2) + assign_often(2); }
