/* Standard input, files and variables. Each name starts with the fault that the function has, or with `ok`. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int table[4];

int out_of_bounds_word(void)
{
	char word[64];
	return scanf("%s", word);
}

int ok_word(void)
{
	char word[8];
	return scanf("%7s", word);
}

int ok_numbers(void)
{
	int index, mask;
	return scanf("%d %d", &index, &mask) == 2 && index >= 0 && index < 4 ? table[index] ^ mask : 0;
}

int signed_overflow_product(void)
{
	int width, height;
	return scanf("%d %d", &width, &height) == 2 ? width * height : 0;
}

int out_of_bounds_float(void)
{
	double place;
	return scanf("%lf", &place) == 1 && place > 0 && place < 5 ? table[(int)place] : 0;
}

int ok_line(void)
{
	char line[8];
	return fgets(line, sizeof line, stdin) ? atoi(line) / 2 : 0;
}

int ok_counted_lines(void)
{
	unsigned lines = 0;
	for (int byte; (byte = getchar()) != EOF;)
		lines += byte == '\n';
	return lines & 1;
}

int out_of_bounds_full_block(void)
{
	char block[4096];
	long count = read(0, block, sizeof block);
	if (count < 0)
		return 0;
	block[count] = 0;
	return block[0];
}

int out_of_bounds_variable(void)
{
	char path[32], *home = getenv("HOME");
	return home ? *strcpy(path, home) : 0;
}

int null_dereference_missing_file(void)
{
	FILE *file = fopen("settings", "r");
	int first = fgetc(file);
	fclose(file);
	return first;
}

void ok_own_file(void)
{
	FILE *file = fopen("log", "w");
	fputs("started", file);
	fclose(file);
}

int division_by_zero_empty_file(void)
{
	struct stat status;
	return stat("/etc/tool.conf", &status) == 0 && S_ISREG(status.st_mode) ? 100 / status.st_size : 0;
}

void out_of_bounds_whole_file(void)
{
	FILE *file = fopen("data/table", "rb");
	if (!file)
		return;
	fseek(file, 0, SEEK_END);
	long size = ftell(file);
	char *bytes = size > 0 ? malloc(size) : NULL;
	rewind(file);
	if (bytes)
		bytes[fread(bytes, 1, size, file)] = 0;
	free(bytes);
	fclose(file);
}

void out_of_bounds_listed_name(void)
{
	char name[12];
	DIR *directory = opendir(".");
	if (!directory)
		return;
	for (struct dirent *entry; (entry = readdir(directory));)
		strcpy(name, entry->d_name);
	closedir(directory);
}

int out_of_bounds_random_byte(void)
{
	unsigned char byte = 0;
	int device = open("/dev/urandom", O_RDONLY);
	if (device < 0)
		return 0;
	read(device, &byte, 1);
	close(device);
	return table[byte % 5];
}
