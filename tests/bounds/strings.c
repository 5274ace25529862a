/* A function whose name starts with `ok` is safe for a string of any length. Each other one has a fault. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *ok_duplicate(const char *text) {
    size_t length = strlen(text);
    char *copy = malloc(length + 1);
    if (copy) memcpy(copy, text, length + 1);
    return copy;
}

size_t ok_length_of_copy(const char *text) {
    char *copy = strdup(text);
    size_t length = strlen(copy);
    free(copy);
    return length;
}

const char *ok_skip_spaces(const char *text) {
    while (isspace((unsigned char)*text)) text++;
    return text;
}

size_t ok_count_fields(const char *text) {
    size_t count = 1;
    for (const char *at = text; (at = strchr(at, ',')); at++) count++;
    return count;
}

int ok_truncating_copy(const char *text) {
    char copy[16];
    size_t at = 0;
    for (; text[at] && at < sizeof copy - 1; at++) copy[at] = text[at];
    copy[at] = 0;
    return copy[0];
}

int ok_guarded_strcpy(const char *text) {
    char copy[100];
    if (strlen(text) >= sizeof copy) return -1;
    strcpy(copy, text);
    return (int)strlen(copy);
}

void ok_reverse(char *text) {
    size_t length = strlen(text);
    for (size_t low = 0, high = length; low + 1 < high; low++, high--) {
        char kept = text[low];
        text[low] = text[high - 1];
        text[high - 1] = kept;
    }
}

int ok_equal(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

void ok_upper(char *text) {
    for (; *text; text++) *text = (char)toupper((unsigned char)*text);
}

unsigned ok_unescape(const char *text) {
    unsigned hash = 0;
    while (*text) {
        if (*text == '\\' && text[1]) text++;
        hash = hash * 31 + (unsigned char)*text++;
    }
    return hash;
}

char *ok_join(const char *left, const char *right) {
    char *both = malloc(strlen(left) + strlen(right) + 1);
    if (!both) return NULL;
    strcpy(both, left);
    return strcat(both, right);
}

char *ok_doubled(const char *text) {
    char *doubled = malloc(2 * strlen(text) + 1), *out = doubled;
    if (!doubled) return NULL;
    for (; *text; text++) {
        *out++ = *text;
        *out++ = *text;
    }
    *out = 0;
    return doubled;
}

long ok_sum_numbers(const char *text) {
    unsigned long sum = 0;
    for (char *end;; text = end) {
        sum += strtoul(text, &end, 10);
        if (end == text) return (long)(sum >> 1);
    }
}

void ok_print(const char *name) { printf("hello, %s\n", name); }

int bad_copy_at_limit(const char *text) {
    char copy[500];
    if (strlen(text) > sizeof copy) return -1;
    strcpy(copy, text);
    return copy[0];
}

int bad_counted_brackets(const char *text) {
    char open[200] = "";
    size_t depth = 0;
    for (; *text; text++)
        if (*text == '(') open[depth++] = 1;
        else if (*text == ')' && depth) depth--;
    return open[0];
}

int bad_narrow_length(const char *text) {
    unsigned char length = (unsigned char)strlen(text);
    char *copy = malloc(length + 1u);
    if (!copy) return 0;
    strcpy(copy, text);
    free(copy);
    return 1;
}

short bad_short_counter(const char *text) {
    static const char table[32768];
    short count = 0;
    for (; *text; text++) count++;
    return table[count];
}
