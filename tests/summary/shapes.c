/* One function for each part of a summary. */
void *malloc(unsigned long), exit(int);

struct point { char tag; int x; double y; };
int last;

int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
int share(int total, int count) { return total > 0 ? total / count : 0; }
void swap(int *p, int *q) { int held = *p; *p = *q; *q = held; }
void maybe(int *p, int go) { if (go) *p = 5; last = go + 1; }
struct point make(int x, double y) { struct point p; p.tag = 1; p.x = x * 2; p.y = y + 1.5; return p; }
int *boxed(int x) { int *p = malloc(8); p[0] = x; p[1] = 0; return p; }
double scale(double x) { return x < 0 ? 0.5 : x * 2; }
int leave(int x) { if (x == 3) exit(x + 1); return x; }
int length(const char *s) { int n = 0; while (s[n]) n++; return n; }
void put(char *p, int i, char value) { p[i & 1] = value; }
int parity(int a, int b) { return (a ^ b) & 1; }
