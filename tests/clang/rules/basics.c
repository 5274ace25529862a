/* The rules of C. A function's name starts with its fault's kind, or with ok. "here" marks the line to blame. */
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct user { char name[8]; char role[8]; int scores[3]; int id; };
struct padded { _Alignas(16) int size; char bytes[1]; };
union word { unsigned char low[2]; unsigned whole; };
static struct user shared;
static struct user several[2];

int signed_overflow_sum(int a, int b) { return a + b; } // here
long signed_overflow_difference(long a) { return -a; } // here
long signed_overflow_product(long a, long b) { return a * b; } // here
int signed_overflow_shift(unsigned char a) { return a << 24; } // here
int signed_overflow_count(int n) { return ++n; } // here
long signed_overflow_wide(long a) { return ((__int128)a << 64) * 2 >> 64; } // here
int ok_wrapping(unsigned a, unsigned b, signed char c) { return (a * b + a) << 31 == 0 && ++c; }
long ok_widened(int a, int b) { return (long)a * b + a; }
int ok_guarded(int a, int b) { return b > 0 && a <= INT_MAX - b ? a + b : 0; }
int ok_shifted(unsigned char a) { return a << 23; }

unsigned bad_shift_negative(unsigned a, int n) { return n < 32 ? a >> n : 0; } // here
int bad_shift_long_count(int a, unsigned long n) { return (unsigned)n < 8 ? a >> n : 0; } // here
int ok_long_count(int a, unsigned long n) { return n < 32 ? a >> n : a >> (int)(n & 0x100000007); }
unsigned long bad_shift_wide(unsigned n) { return n <= 64 ? 1ul << n : 0; } // here

unsigned char bad_conversion_byte(float x) { return x >= 0 && x <= 256 ? x : 0; } // here
long bad_conversion_nan(double x) { return x > 9 || x < -9 ? 0 : x; } // here
int ok_conversion(double x) { return x > -2147483649.0 && x < 2147483648.0 ? x : 0; }
unsigned ok_fraction(float x) { return x > -1 && x < 1 ? x : 0; }

int unreachable_after_call(int n) { if (n == 3) { puts("three"); __builtin_unreachable(); } return n; } // here
int ok_exit(int n) { if (n) exit(0); return n; }
int bad_call_count_zeros(unsigned n) { return __builtin_ctz(n); } // here

int use_after_scope_loop(int n) {
	int *last = &n;
	for (int i = 0; i < 2; i++) { int own = i; last = &own; }
	return *last; // here
}
int uninitialized_next_round(void) {
	for (int i = 0; i < 2; i++) { int own; if (i == 0) own = 1; if (own != 1) return 1; } // here
	return 0;
}
int uninitialized_result(int n) {
	int own;
	if (n)
		return own; // here
	return 0;
}
int ok_jump_into_block(int n) { if (n) goto inside; { int own[2]; inside: own[1] = n; return own[1]; } }

void overlap_string(void) { char text[8] = "abc"; strcpy(text + 2, text); } // here
void overlap_block(unsigned n) { char text[8] = ""; memcpy(text, text + 4, n % 5); memcpy(text + 3, text, n % 5); } // here
void ok_neighbours(unsigned n) { char text[8] = "abc"; memcpy(text + 4, text, n % 5); memmove(text + 1, text, 7); }
void ok_two_inputs(char *to, const char *from, unsigned char n) { memcpy(to, from, n); }

int out_of_bounds_member(struct user *user, unsigned at) { return at <= 3 ? user->scores[at] : 0; } // here
int out_of_bounds_before(int at) { struct user user = {0}; return at >= -1 && at < 3 ? *(user.scores + at) : 0; } // here
int out_of_bounds_global(unsigned at) { return shared.role[at % 9]; } // here
int out_of_bounds_element(unsigned at) { return several[1].name[at % 9]; } // here
int out_of_bounds_row(int (*rows)[4], unsigned at) { return rows[0][at % 5]; } // here
int out_of_bounds_bytes(unsigned at) { struct { char a[4], b[4]; } s = {0}; return s.a[at % 5]; } // here
void out_of_bounds_string(void) { struct user user; strcpy(user.name, "12345678"); } // here
void out_of_bounds_input(struct user *user, const char *name) { strcpy(user->name, name); } // here
void out_of_bounds_format(int n) { sprintf(shared.role, "%d", n); } // here
void out_of_bounds_source(char *to) { memcpy(to, several[0].role, 9); } // here
int ok_end_pointer(void) { struct user u = {0}; int n = 0; for (int *p = u.scores; p < &u.scores[3]; p++) n |= *p; return n; }
int ok_union(unsigned at) { union word word = {.whole = 1}; return ((unsigned char *)&word)[at % 4] + word.low[at % 2]; }
int ok_as_bytes(unsigned at) { int grid[2][2] = {0}; return ((char *)grid[0])[at % 16] + ((char *)&shared)[at % sizeof shared]; }
void ok_all_rows(void) { int grid[2][2]; memset(grid[0], 0, sizeof grid); memset(&shared, 0, sizeof shared); }
void ok_from_a_member_on(struct user *user) { memset((char *)user + offsetof(struct user, role), 0, 24); }
void ok_next_member(void) { struct user user = {.role = "1234567"}; strcpy(user.name, user.role); user.id = 1; }
int ok_container(void) { struct user u = {.id = 1}; return ((struct user *)(u.role - offsetof(struct user, role)))->id; }
int ok_padded_tail(unsigned at) { struct padded *p = calloc(1, 40); int byte = p->bytes[at % 30]; free(p); return byte; }

void read_only_write_literal(void) { char *text = "fixed"; *text = 0; } // here
void read_only_write_pointers(void) { static const char *const names[] = {"a"}; *(const char **)names = 0; } // here
