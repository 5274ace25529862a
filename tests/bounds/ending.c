/* A function whose name starts with `ok` ends on every input. None has a fault that a short run meets. */

unsigned ok_two_counters(unsigned rows, unsigned columns) {
    unsigned steps = 0;
    while (rows) {
        if (columns) columns--;
        else rows--, columns = steps;
        steps++;
    }
    return steps;
}

unsigned ok_unequal(unsigned from, unsigned to) {
    unsigned steps = 0;
    for (; from != to; from++) steps++;
    return steps;
}

static unsigned depth_of(unsigned n) { return n ? 1 + depth_of(n - 1) : 0; }

unsigned ok_shallow(unsigned n) { return n < 20000 ? depth_of(n) : 0; }

unsigned deep(unsigned n) { return depth_of(n); }

unsigned strides(unsigned n) {
    unsigned steps = 0;
    for (unsigned i = 0; i < n; i += 4) steps++;
    return steps;
}

unsigned stalls(const char *text) {
    unsigned steps = 0;
    while (*text) {
        if (steps++ < 100 || *text != '#') text++;
    }
    return steps;
}
