/* A function whose name starts with `ok` is safe for a buffer of any size. Each other one has a fault. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

unsigned ok_sum(const unsigned *values, size_t count) {
    unsigned sum = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    return sum;
}

int ok_greatest(const int *values, int count) {
    int best = 0;
    if (count <= 0) return -1;
    for (int i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

uint32_t ok_checksum(const uint8_t *data, size_t size) {
    uint32_t sum = ~0u;
    while (size--) {
        sum ^= *data++;
        for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (0xedb88320u & -(sum & 1));
    }
    return sum;
}

long ok_bisect(const int *values, size_t count, int wanted) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (values[middle] == wanted) return (long)middle;
        if (values[middle] < wanted) low = middle + 1;
        else high = middle;
    }
    return -1;
}

void ok_insertion_sort(int *values, size_t count) {
    for (size_t i = 1; i < count; i++) {
        int value = values[i];
        size_t at = i;
        for (; at > 0 && values[at - 1] > value; at--) values[at] = values[at - 1];
        values[at] = value;
    }
}

size_t ok_lines(const char *start, const char *end) {
    size_t lines = 0;
    while (start < end) lines += *start++ == '\n';
    return lines;
}

uint64_t ok_words(const uint8_t *data, size_t size) {
    uint64_t hash = 0, word;
    for (; size >= 8; size -= 8, data += 8) {
        memcpy(&word, data, 8);
        hash ^= word;
    }
    while (size) hash += data[--size];
    return hash;
}

static void skip_blanks(const char *text, size_t *at, size_t size) {
    while (*at < size && text[*at] == ' ') ++*at;
}

static int skip_digits(const char *text, size_t *at, size_t size) {
    size_t start = *at;
    while (*at < size && text[*at] >= '0' && text[*at] <= '9') ++*at;
    return *at > start;
}

int ok_pairs(const char *text, size_t size) {
    size_t at = 0;
    for (skip_blanks(text, &at, size); at < size; skip_blanks(text, &at, size)) {
        if (!skip_digits(text, &at, size) || at == size || text[at++] != ':') return 0;
        if (!skip_digits(text, &at, size)) return 0;
    }
    return 1;
}

/* What `used` may be depends on the state. */
int ok_state_machine(const uint8_t *data, size_t size) {
    enum { IDLE, HEAD, BODY } state = IDLE;
    uint8_t head[4] = {0}, body[60] = {0};
    unsigned used = 0;
    for (size_t i = 0; i < size; i++) {
        if (state == IDLE) {
            if (data[i] == 0x7e) state = HEAD, used = 0;
        } else if (state == HEAD) {
            head[used++] = data[i];
            if (used == 4) state = BODY, used = 0;
        } else {
            body[used++] = data[i];
            if (used == 60) state = IDLE;
        }
    }
    return head[0] + body[0];
}

size_t ok_growing(const uint8_t *data, size_t size) {
    size_t used = 0, room = 4;
    uint8_t *kept = malloc(room);
    for (size_t i = 0; kept && i < size; i++) {
        if (used == room) {
            uint8_t *larger = realloc(kept, room *= 2);
            if (!larger) break;
            kept = larger;
        }
        kept[used++] = data[i];
    }
    free(kept);
    return used;
}

int bad_histogram(const uint8_t *data, size_t size) {
    static const int shares[300];
    size_t zeros = 0;
    for (size_t i = 0; i < size; i++) zeros += data[i] == 0;
    return shares[zeros];
}

int bad_one_size(const uint8_t *data, size_t size) {
    uint8_t kept[777] = {0};
    if (size > sizeof kept) return -1;
    size_t at = 0;
    for (; at < size; at++) kept[at] = data[at];
    kept[at] = 0;
    return kept[0];
}

int bad_negative(const char *data, int size) {
    char copy[32] = "";
    if (size >= 32) return -1;
    memmove(copy, data, size);
    return copy[0];
}
