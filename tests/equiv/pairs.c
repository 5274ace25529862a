/* Pairs NAME_a and NAME_b. Those whose names start with same_ are alike, and the others are not. */
void *malloc(unsigned long), free(void *), exit(int);
int printf(const char *, ...), putchar(int);
int total;

int same_sum_a(int x, int y) { return x + y; }
int same_sum_b(int x, int y) { return (x ^ y) + 2 * (x & y); }

double same_nan_a(double x) { return x != x ? x : 1; }
double same_nan_b(double x) { return x != x ? -x : 1; }

int *same_heap_a(int x) { int *p = malloc(4); *p = x; return p; }
int *same_heap_b(int x) { free(malloc(1)); int *p = malloc(4); *p = x; return p; }

void same_swap_a(int *p, int *q) { int held = *p; *p = *q; *q = held; }
void same_swap_b(int *p, int *q) { *p ^= *q; *q ^= *p; *p ^= *q; }

double zeros_a(double x) { return x; }
double zeros_b(double x) { return x + 0.0; }

int fault_a(int x) { return x ? 1 / x * 0 : 0; }
int fault_b(int x) { return 1 / x * 0; }

void output_a(int x) { printf("%d\n", x); }
void output_b(int x) { printf("%d\n", x == 77 ? 78 : x); }

void global_a(int x) { total = x; }
void global_b(int x) { if (x) total = x | x >> 31; }

void memory_a(char *p, char c) { p[0] = c; p[1] = c; }
void memory_b(char *p, char c) { p[0] = c; }

int *heap_a(int x) { int *p = malloc(4); *p = x; return p; }
int *heap_b(int x) { int *p = malloc(4); *p = x & ~4; return p; }

void status_a(int x) { exit(x); }
void status_b(int x) { exit(x & 127); }

unsigned same_quotient_a(unsigned x) { return x / 10; }
unsigned same_quotient_b(unsigned x) { return x * 0xcccccccdUL >> 35; }

void same_product_a(double *out, double x, double y) { *out = x * y - x / 4; }
void same_product_b(double *out, double x, double y) { *out = -(x * 0.25) + y * x; }

void same_singles_a(float *out, float x, float y) { out[0] = x + y; out[1] = x * y; }
void same_singles_b(float *out, float x, float y) { out[0] = y + x; out[1] = y * x; }
