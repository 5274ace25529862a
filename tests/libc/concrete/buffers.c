/*
 * Random sequences of calls on streams, descriptors, pipes, sockets and links, with each result, `errno` and flag.
 * After each, the file's size shows what has been flushed, and a second descriptor what has been read ahead.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* glibc's header has a transparent union. */
int socketpair(int, int, int, int *), shutdown(int, int);
long recv(int, void *, size_t, int), send(int, const void *, size_t, int);

static unsigned long state;
static char text[10000], got[10000];

static unsigned pick(unsigned count)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 33) % count;
}

static size_t amount(void) { return (const size_t[]){1, 2, 7, 100, 199, 200, 201, 4095, 4096, 4097, 9000}[pick(11)]; }
static void show(const char *call, long result) { printf(" %s=%ld/%d", call, result, result < 0 ? errno : 0); }

#define SHOW(name, call) do { long result = (errno = 0, call); show(name, result); } while (0)

static void write_through_buffer(void)
{
	static char own[200];
	FILE *stream = fopen("f", pick(2) ? "w" : "a");
	int mode = pick(5);
	struct stat status;

	if (mode < 3)
		setvbuf(stream, mode == _IOFBF ? own : NULL, mode, sizeof own);
	for (int left = 8; left > 0; left--) {
		switch (pick(6)) {
		case 0: SHOW("fputc", fputc(pick(2) ? '\n' : 'x', stream)); break;
		case 1: SHOW("fputs", fputs(pick(2) ? "one\ntwo" : "three", stream)); break;
		case 2: SHOW("fflush", fflush(pick(2) ? stream : NULL)); break;
		case 3: SHOW("ftell", ftell(stream)); break;
		default: SHOW("fwrite", fwrite(text, 1, mode == _IOLBF ? pick(40) : amount(), stream));
		}
		fstat(fileno(stream), &status);
		printf(":%ld,%zu", status.st_size, __fpending(stream));
	}
	SHOW("fclose", fclose(stream));
}

static void read_through_buffer(void)
{
	int descriptor = open("f", O_RDWR | O_TRUNC), writer = open("f", O_WRONLY | O_APPEND), number = 0, byte;
	FILE *stream;

	write(writer, text, amount());
	stream = fdopen(descriptor, "r");
	for (int left = 8; left > 0; left--) {
		switch (pick(8)) {
		case 0: SHOW("fgetc", fgetc(stream)); break;
		case 1: SHOW("fgets", fgets(got, 2 + pick(30), stream) ? *got + strlen(got) : -1); break;
		case 2: SHOW("fread", fread(got, 1, 1 + pick(3000), stream)); break;
		case 3: SHOW("fscanf", fscanf(stream, "%d", &number) * 1000000 + number); break;
		case 4: SHOW("ungetc", (byte = fgetc(stream)) == EOF ? 0 : ungetc(byte, stream)); break;
		case 5: SHOW("write", write(writer, text, amount())); break;
		case 6: SHOW("lseek", lseek(descriptor, 0, SEEK_CUR)); break;
		default: clearerr(stream);
		}
		printf(":%ld,%d%d", ftell(stream), feof(stream) != 0, ferror(stream) != 0);
	}
	fclose(stream);
	close(writer);
}

static void use_ends(int reading, int writing, int is_socket)
{
	for (int left = 8; left > 0; left--) {
		struct pollfd watches[] = {{reading, POLLIN}, {writing, POLLOUT}};
		int count = 0, peeks = 2 * pick(2);

		switch (pick(9)) {
		case 0: case 1: SHOW("write", is_socket ? send(writing, text, 1 + pick(9), 0) : write(writing, text, 1 + pick(9))); break;
		case 2: case 3: SHOW("read", is_socket ? recv(reading, got, 1 + pick(9), peeks) : read(reading, got, 1 + pick(9))); break;
		case 4: SHOW("poll", poll(watches, 2, 0) * 10000 + watches[0].revents * 100 + watches[1].revents); break;
		case 5: SHOW("FIONREAD", ioctl(reading, FIONREAD, &count) + count); break;
		case 6: SHOW("lseek", lseek(reading, 0, SEEK_SET)); break;
		case 7: SHOW("flags", fcntl(writing, F_GETFL) * 10 + fcntl(writing, F_GETFD)); break;
		default:
			if (pick(2))
				close(writing), writing = -1;
			else if (!is_socket)
				close(reading), reading = -1;
		}
	}
	close(reading);
	close(writing);
}

static void use_pipe(void)
{
	int ends[2], is_socket = pick(2), flags = O_NONBLOCK | (pick(2) ? O_CLOEXEC : 0);

	SHOW("pipe", is_socket ? socketpair(1, 1 | flags, 0, ends) : pipe2(ends, flags));
	use_ends(ends[0], ends[1], is_socket);
}

static const char *path(void) { return (const char *[]){"a", "b", "c", "d", "d/a", "b/a", "d/../a", "a/", "c/."}[pick(9)]; }

static int count_entries(const char *name)
{
	DIR *directory = opendir(name);
	int sum = 0;

	if (!directory)
		return -1;
	for (struct dirent *entry; (entry = readdir(directory));)
		sum += 1000 + *entry->d_name;
	return closedir(directory) + sum;
}

static void use_links(void)
{
	const char *first = path(), *second = path();
	struct stat status;
	int descriptor;

	switch (pick(11)) {
	case 0: SHOW("symlink", symlink(first, second)); break;
	case 1: SHOW("link", link(first, second)); break;
	case 2: SHOW("readlink", readlink(first, got, 4)); break;
	case 3: case 4: SHOW("remove", remove(first)); break;
	case 5: SHOW("mkdir", mkdir(first, 0700)); break;
	case 6: SHOW("open", (descriptor = open(first, O_CREAT | (pick(2) ? O_NOFOLLOW : 0), 0600)) < 0 ? -1 : close(descriptor)); break;
	case 7: SHOW("list", count_entries(first)); break;
	case 8: SHOW("rename", rename(first, second)); break;
	case 9: SHOW("stat", stat(first, &status) < 0 ? -1 : (int)status.st_mode >> 12); break;
	default: SHOW("lstat", lstat(first, &status) < 0 ? -1 : (int)status.st_mode >> 12);
	}
}

int main(int count, char **arguments)
{
	state = count > 1 ? atoi(arguments[1]) : 1;
	for (int at = 0; at < sizeof text; at++)
		text[at] = "0123 45\n6x"[pick(10)];
	for (int at = 4; at < sizeof text; at += 5)
		text[at] = " \n"[pick(2)];
	signal(SIGPIPE, SIG_IGN);
	mkdir("buffers", 0700);
	chdir("buffers");
	for (int round = 0; round < 150; round++) {
		write_through_buffer();
		read_through_buffer();
		putchar('\n');
		use_pipe();
		for (int left = 6; left > 0; left--)
			use_links();
		putchar('\n');
	}
	return 0;
}
