/* For each kind of fault, a function that has it and a near miss, whose name ends in _ok. */
typedef unsigned long size_t;
void *malloc(size_t), free(void *), abort(void), qsym_assert(long);

void assertion(int x) { qsym_assert(x * 2 != 14); }
void assertion_ok(int x) { qsym_assert(x * 2 != 15); }

void aborts(unsigned x) { if (x % 8 == 7) abort(); }
void aborts_ok(unsigned x) { if (x % 8 == 8) abort(); }

static int table[4], neighbour[4];
int out_of_bounds(unsigned i) { return i <= 4 ? table[i] : neighbour[0]; }
int out_of_bounds_ok(unsigned i) { return i < 4 ? table[i] : neighbour[0]; }

static int *find(int key) { return key == 3 ? 0 : table; }
int null_dereference(int key) { return *find(key); }
int null_dereference_ok(int key) { return *find(key | 4); }

int use_after_free(int x) { int *p = malloc(4); *p = x; free(p); return x == 5 ? *p : 0; }
int use_after_free_ok(int x) { int *p = malloc(4); *p = x; x = *p; free(p); return x; }

static int *escape(int x, int *other) { int local = x; return x == 9 ? &local : other; }
int use_after_return(int x) { int own = 1; return *escape(x, &own); }
int use_after_return_ok(int x) { int own = 1; return *escape(x & 6, &own); }

void double_free(int x) { char *p = malloc(1); if (x > 1) free(p); if (x < 3) free(p); }
void double_free_ok(int x) { char *p = malloc(1); if (x > 2) free(p); if (x < 3) free(p); }

void invalid_free(int x) { char *p = malloc(8); free(p + (x == 4)); }
void invalid_free_ok(int x) { char *p = malloc(8); p += x == 4; free(p - (x == 4)); }

static char copy[] = "text";
void read_only_write(int x) { char *p = x == 2 ? "text" : copy; *p = 'n'; }
char read_only_write_ok(int x) { char *p = x == 2 ? "text" : copy; return *p; }

int uninitialized(int x) { int set[2]; set[0] = 1; if (set[x == 6]) return 1; return 0; }
int uninitialized_ok(int x) { int set[2], to[2]; set[0] = 1; to[1] = set[1]; if (set[0]) return x; return 0; }

unsigned division_by_zero(unsigned x) { return x ? 100 / (unsigned char)x : 0; }
unsigned division_by_zero_ok(unsigned x) { return x ? 100 / x : 0; }

int division_overflow(int x, int y) { return y ? x / y : 0; }
int division_overflow_ok(int x, int y) { return y > 0 ? x / y : 0; }

static int one(void) { return 1; }
static int (*const calls[3])(void) = {one, one};
int bad_call(unsigned x) { return calls[x % 3](); }
int bad_call_ok(unsigned x) { return calls[x % 2](); }

void leak(int x) { char *p = malloc(16); if (x != 8) free(p); }
char *leak_ok(int x) { char *p = malloc(16); if (x == 8) return p; free(p); return 0; }
