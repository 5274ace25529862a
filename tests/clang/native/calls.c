/* Each way to pass a value, and control that leaves by unusual ways. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

struct three { char a, b, c; };
struct floats { float x, y, z; };
struct mixed { long count; double mean; };
struct big { long part[5]; };
struct __attribute__((packed)) odd { char tag; long value; };
typedef int lanes __attribute__((vector_size(16)));

static struct three three(struct three s) { s.c = s.a + s.b; return s; }
static struct floats floats(struct floats s) { s.z = s.x * s.y; return s; }
static struct mixed mixed(struct mixed s) { s.mean /= s.count; return s; }
static struct big big(struct big s) { s.part[4] = s.part[0]; return s; }
static struct odd odd(struct odd s) { s.value += s.tag; return s; }
static signed char narrow(short a, _Bool b) { return a - b; }
static lanes scaled(lanes v, int at) { v[at] = 9; return (v * 2 + (v > 2)) << 1; }
static int old(a, b) char a; float b; { return a + b; }

static double total(const char *kinds, ...) {
	va_list list, copy;
	double sum = 0;
	va_start(list, kinds);
	va_copy(copy, list);
	for (; *kinds; kinds++)
		sum = 2 * sum + (*kinds == 'i' ? va_arg(copy, int) : *kinds == 'd' ? va_arg(copy, double)
			: *kinds == 'm' ? va_arg(copy, struct mixed).mean : *kinds == 'f' ? va_arg(copy, struct floats).z
			: va_arg(copy, struct big).part[4]);
	va_end(copy);
	va_end(list);
	return sum;
}

static void say(const char *format, ...) {
	va_list list;
	va_start(list, format);
	int first = va_arg(list, int);
	printf("%d: ", first);
	vprintf(format, list);
	va_end(list);
}

static int triangle(int n) {
	int rows[n][n + 1], sum = 0;
	for (int i = 0; i < n; i++) {
		char note[i + 1];
		memset(note, i, sizeof note);
		rows[i][n] = note[i];
	}
	for (int i = 0; i < n; i++)
		sum += rows[i][n];
	return sum;
}

static int threaded(const char *code) {
	static const int offsets[] = {&&add - &&add, &&twice - &&add, &&done - &&add};
	int value = 0;
next:
	goto *(&&add + offsets[*code++ - '0']);
add:
	value++;
	goto next;
twice:
	value *= 2;
	goto next;
done:
	return value;
}

/* More jumps meet here than a phi of QBE's can have inputs. */
static int crowded(int count) {
	static void *const labels[] = {&&odd, &&even};
#define JUMP(bit) if (count-- == 0) goto *labels[bit];
#define EIGHT JUMP(0) JUMP(1) JUMP(0) JUMP(0) JUMP(1) JUMP(1) JUMP(0) JUMP(1)
	EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT
odd:
	return 1;
even:
	return 2;
}

/* Its result is stored on one way out and not on the other. */
static int falls_off(int n) { if (n) return n; }

static int scopes(int limit) {
	int sum = 0;
	for (int i = 0;; i++) {
		int outer[1] = {i};
		for (int j = 0; j < 4; j++) {
			int inner[1] = {j};
			if (*inner == *outer)
				continue;
			if (sum > limit)
				return sum;
			if (*inner > *outer + 1)
				break;
			if (sum % 7 == 6)
				goto again;
			sum += *inner + 1;
		}
		sum *= 2;
	again:
		sum++;
	}
}

static jmp_buf back;
static void leave(int depth) { char pad[8] = ""; depth ? leave(depth - 1 + *pad) : longjmp(back, 7); }
static void done(int *number) { printf("cleanup %d\n", *number); }

int target(int value) { return value + 1; }
int other_name(int) __attribute__((alias("target")));
__attribute__((weak)) int fallback(void) { return 3; }
static _Thread_local int own = 4;
static const char *const words[] = {"zero", "one" + 1, [3] = "three"};

__attribute__((constructor(200))) static void second(void) { puts("second"); }
__attribute__((constructor(101))) static void first(void) { puts("first"); }
__attribute__((destructor)) static void last(void) { puts("last"); }

int main(void) {
	struct big b = {{1, 2}};
	printf("%d %g %g\n", three((struct three){1, 2}).c, floats((struct floats){2, 3}).z, mixed((struct mixed){4, 6}).mean);
	printf("%ld %ld %ld %d %d\n", big(b).part[4], b.part[4], odd((struct odd){1, 2}).value, narrow(-200, 5), old(3, 1.5));
	lanes v = scaled((lanes){1, 2, 3, 4}, 1);
	printf("%d %d %d %d\n", v[0], v[1], v[2], v[3]);
	printf("%g\n", total("idmfbiiiiiid", 1, 2.5, (struct mixed){1, 3}, (struct floats){1, 2, 4}, big(b), 1, 2, 3, 4, 5, 6, 0.5));
	say("%s %g\n", 5, "text", 0.25);
	printf("%d %d %d %d %d %s\n", triangle(5), threaded("010112"), other_name(1), fallback(), own++, words[1]);
	printf("%d %d %d %d\n", scopes(3), scopes(900), crowded(67), crowded(68));
	falls_off(0);
	volatile int tries = 0;
	if (setjmp(back) != 7) {
		int note __attribute__((cleanup(done))) = ++tries;
		__asm__ volatile("" ::: "memory");
	}
	if (tries++ == 1)
		leave(3);
	atomic_int counter = 5;
	int expected = 4;
	printf("%d", atomic_compare_exchange_strong(&counter, &expected, 9));
	printf(" %d", atomic_compare_exchange_strong(&counter, &expected, 9));
	printf(" %d", atomic_fetch_sub(&counter, 2));
	printf(" %d", __sync_fetch_and_nand(&expected, 6));
	printf(" %d", atomic_exchange(&counter, expected));
	printf(" %d\n", counter);
	return tries;
}
