#include <stddef.h>

/* Copies the text before the first comma, and counts its bytes that come before the letters. */
int first_field(const char *line) {
    char field[32];
    size_t length = 0;
    for (; *line && *line != ','; line++)
        if (length < sizeof field) field[length++] = *line;
    int low = 0;
    while (length) low += field[--length] < 'A';
    return low;
}
