/* sscanf: each format against each text. */
#include <stdio.h>
#include <string.h>

static const char *texts[] = {
	"", "  ", "12 34", "-5,0x1F", "077 x", "abc def", "1.5e2 -inf", "+", "a]-b", "%7", "99999999999 1", "0x", "infi", "1e 2", "nan(1)",
};
static const char *formats[] = {
	"%d %d", "%i,%i", "%1d%d", "%x%n", "%hhd %hu", "%lo %*s%n", "%s %2s", "%c%2c", " %c", "%[a-c] %[^e]", "%[]a-]%n",
	"%f %lf", "%3f%s", "%%%d", "12 %u", "%*d %d", "%n",
};

int main(void)
{
	for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
		printf("%s:", formats[i]);
		for (size_t j = 0; j < sizeof texts / sizeof *texts; j++) {
			unsigned long first[2] = {0}, second[2] = {0};
			int count = sscanf(texts[j], formats[i], first, second);

			printf(" %d/%lx/%lx", count, first[0], second[0]);
		}
		putchar('\n');
	}
	return 0;
}
