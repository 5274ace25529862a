/* Standard input, and files that are written and read back. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SHOW(call) show(#call, (long)(call))

static void show(const char *call, long result)
{
	printf("%s = %ld%s%s\n", call, result, errno ? ", " : "", errno ? strerror(errno) : "");
	errno = 0;
}

static void standard_input(void)
{
	char line[8], *grown = NULL;
	size_t size = 0;
	int number;

	SHOW(ungetc(getchar(), stdin));
	SHOW(scanf("%d", &number));
	SHOW(number);
	SHOW(ungetc('?', stdin));
	for (int i = 0; i < 3; i++)
		printf("[%s]\n", fgets(line, sizeof line, stdin));
	while (getline(&grown, &size, stdin) > 0)
		printf("[%s] %d\n", grown, feof(stdin));
	free(grown);
	SHOW(getchar());
	SHOW(fgets(line, sizeof line, stdin));
}

static void files(void)
{
	char bytes[32] = "";
	FILE *file;
	int descriptor;

	SHOW(fopen("notes", "r"));
	file = fopen("notes", "w");
	SHOW(fprintf(file, "%d %s\n", 42, "words"));
	SHOW(fputc('x', file));
	SHOW(fwrite("abcdef", 2, 3, file));
	SHOW(fgetc(file));
	SHOW(ferror(file));
	SHOW(fclose(file));
	file = fopen("notes", "a+");
	SHOW(fputs("tail", file));
	SHOW(ftell(file));
	SHOW(fseek(file, -6, SEEK_END));
	SHOW(fread(bytes, 4, 2, file));
	SHOW(feof(file));
	rewind(file);
	SHOW(fscanf(file, "%*d %3s", bytes));
	SHOW(ftell(file));
	SHOW(fseek(file, -1, SEEK_SET));
	fclose(file);
	SHOW(rename("notes", "kept"));
	SHOW(open("kept", O_CREAT | O_EXCL, 0600));
	descriptor = open("kept", O_RDWR);
	SHOW(lseek(descriptor, 22, SEEK_SET));
	SHOW(write(descriptor, "!", 1));
	SHOW(lseek(descriptor, 0, SEEK_SET));
	SHOW(read(descriptor, bytes, sizeof bytes));
	SHOW(memcmp(bytes, "42 words\nxabcdeftail\0\0!", 23));
	SHOW(close(descriptor));
	SHOW(close(descriptor));
	SHOW(remove("kept"));
	SHOW(remove("kept"));
	file = fmemopen("one\ntwo", 7, "r");
	while (fgets(bytes, sizeof bytes, file))
		puts(bytes);
	fclose(file);
}

int main(void)
{
	puts("start");
	errno = 0;
	standard_input();
	files();
	fflush(stdout);
	return write(1, "end\n", 4) != 4;
}
