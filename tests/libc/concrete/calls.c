/* Random sequences of calls on a few files, with each result, `errno` and flag. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned long state;

static unsigned pick(unsigned count)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 33) % count;
}

static const char *path(void)
{
	static const char *const paths[] = {"a", "b", "./a", "d", "d/", "d/a", "d/../b", "d/e", "d//e/", "d/e/f", "a/", "a/b", "d/.", ""};

	return paths[pick(sizeof paths / sizeof *paths)];
}

static const char *mode(void) { return (const char *[]){"r", "w", "a", "r+", "w+", "a+", "wx", "q"}[pick(8)]; }

static void show(const char *call, long result, int has_failed) { printf(" %s=%ld/%d", call, result, has_failed ? errno : 0); }

#define SHOW(name, call) do { long result = (errno = 0, call); show(name, result, result < 0); } while (0)

static void use_names(void)
{
	const char *first = path(), *second = path();
	struct stat status;

	switch (pick(6)) {
	case 0: SHOW("mkdir", mkdir(first, 0700)); break;
	case 1: SHOW("remove", remove(first)); break;
	case 2: SHOW("rename", rename(first, second)); break;
	case 3: SHOW("rmdir", rmdir(first)); break;
	case 4: SHOW("access", access(first, X_OK)); break;
	default: SHOW("stat", stat(first, &status) < 0 ? -1 : (int)status.st_mode & 0170700);
	}
}

static void use_descriptor(int descriptor)
{
	char bytes[8] = "uvwxyz.";
	long count = pick(6), offset = (long)pick(9) - 1;

	switch (pick(6)) {
	case 0: SHOW("read", read(descriptor, bytes, count + 1)); break;
	case 1: SHOW("write", write(descriptor, bytes, count + 1)); break;
	case 2: SHOW("pread", pread(descriptor, bytes, count + 1, offset)); break;
	case 3: SHOW("pwrite", pwrite(descriptor, bytes, count + 1, offset)); break;
	case 4: SHOW("ftruncate", ftruncate(descriptor, offset)); break;
	default: SHOW("lseek", lseek(descriptor, offset - 2, count % 3));
	}
	printf(":%x", bytes[0] + 3 * bytes[1]);
}

/* C asks for a seek between reading and writing. */
static void use_stream(FILE *stream, int *is_writing)
{
	char bytes[8] = "klm\nop.";
	int call = pick(8), count = pick(6), byte;

	if (*is_writing != (call < 2) && call < 6)
		fseek(stream, 0, SEEK_CUR);
	*is_writing = call < 6 ? call < 2 : *is_writing;
	switch (call) {
	case 0: SHOW("fputc", fputc('0' + count, stream)); break;
	case 1: SHOW("fwrite", fwrite(bytes, 1, count + 1, stream)); break;
	case 2: SHOW("fgetc", fgetc(stream)); break;
	case 3: SHOW("fread", fread(bytes, 2, count / 2 + 1, stream)); break;
	case 4: SHOW("fgets", fgets(bytes, count + 2, stream) != NULL); break;
	case 5:
		if ((byte = fgetc(stream)) != EOF) {
			SHOW("ungetc", ungetc(byte + count % 2, stream));
			SHOW("fgetc", fgetc(stream));
		}
		break;
	case 6: SHOW("fseek", fseek(stream, count - 2, pick(3))); break;
	default: clearerr(stream);
	}
	printf(":%x,%ld,%d%d", bytes[0] + 3 * bytes[1], ftell(stream), feof(stream) != 0, ferror(stream) != 0);
}

static void use_file(void)
{
	int access = pick(3), creation = (const int[]){0, O_CREAT, O_CREAT | O_EXCL, O_CREAT | O_APPEND}[pick(4)];
	int descriptor = -1, is_writing = 0;
	const char *name = path(), *how = mode();
	struct stat status;
	FILE *stream;

	if (pick(2)) {
		errno = 0;
		descriptor = open(name, access | creation, 0600);
		show("open", descriptor >= 0, descriptor < 0);
		if (descriptor < 0)
			return;
		fstat(descriptor, &status);
		for (int left = 4; left > 0 && S_ISREG(status.st_mode); left--)
			use_descriptor(descriptor);
	}
	/* Where glibc says that such a stream is depends on its buffer. */
	if (descriptor >= 0 && creation & O_APPEND && *how != 'a')
		how = "r";
	errno = 0;
	stream = descriptor < 0 ? fopen(name, how) : fdopen(descriptor, how);
	show(how, stream != NULL, !stream);
	if (stream)
		fstat(fileno(stream), &status);
	for (int left = 8; stream && left > 0 && S_ISREG(status.st_mode); left--)
		use_stream(stream, &is_writing);
	SHOW("close", stream ? fclose(stream) : close(descriptor));
}

int main(int count, char **arguments)
{
	state = count > 1 ? atoi(arguments[1]) : 1;
	for (int round = 0; round < 600; round++) {
		use_names();
		use_file();
		putchar('\n');
	}
	return 0;
}
