#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define SHOW(value) printf("%s: %ld\n", #value, (long)(value))

static void locks(void)
{
	for (int kind = 0; kind < 3; kind++) {
		pthread_mutexattr_t attributes;
		pthread_mutex_t mutex;

		pthread_mutexattr_init(&attributes);
		pthread_mutexattr_settype(&attributes, kind);
		pthread_mutex_init(&mutex, &attributes);
		SHOW(kind ? pthread_mutex_unlock(&mutex) : 0);
		SHOW(pthread_mutex_lock(&mutex));
		SHOW(pthread_mutex_trylock(&mutex));
		SHOW(kind ? pthread_mutex_lock(&mutex) : 0);
		SHOW(pthread_mutex_unlock(&mutex));
		SHOW(pthread_mutex_destroy(&mutex));
	}
}

static void keys(void)
{
	pthread_key_t first, second;

	pthread_key_create(&first, NULL);
	pthread_key_create(&second, NULL);
	pthread_setspecific(second, &first);
	SHOW(pthread_getspecific(first) == NULL && pthread_getspecific(second) == &first);
	SHOW(pthread_key_delete(second));
	SHOW(pthread_setspecific(second, &first));
}

static void files(void)
{
	char one[3] = "", two[8] = "", *mapped;
	FILE *writer = fopen("grows", "w"), *reader = fopen("grows", "r"), *both = tmpfile();
	int descriptor = open("grows", O_RDONLY), copy = dup(descriptor);
	struct stat a, b;

	SHOW(fgetc(reader));
	fputs("abcdef", writer), fflush(writer);
	SHOW(fgetc(reader));
	clearerr(reader);
	SHOW(fgetc(reader));
	SHOW(__freading(reader) && __fwriting(writer) && !__freading(both) && !__fpending(writer));
	SHOW(readv(descriptor, (struct iovec[]){{one, 2}, {two, 1}}, 2));
	SHOW(close(descriptor));
	SHOW(read(copy, two + 1, 5));
	mapped = mmap(NULL, 6, PROT_READ, MAP_PRIVATE, copy, 0);
	printf("%s %s %s %d\n", one, two, mapped, mapped[4095]);
	SHOW(munmap(mapped, 6));
	SHOW(mmap(NULL, 0, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED && errno == EINVAL);
	fstat(copy, &a), fstat(fileno(both), &b);
	SHOW(a.st_ino != b.st_ino && a.st_nlink == 1 && b.st_nlink == 0);

	fputs("abc", both), rewind(both), fgetc(both), ungetc('X', both);
	while (fgetc(both) != EOF)
		;
	fputs("def", both), rewind(both);
	puts(fgets(two, sizeof two, both));
	SHOW(fputs("gone", fopen("/dev/null", "w")) >= 0 && fgetc(fopen("/dev/null", "r")) == EOF);

	SHOW(close(0));
	SHOW(getchar());
	SHOW(open("grows", O_RDONLY));
	clearerr(stdin);
	SHOW(getchar());
	unlink("grows");
}

int main(void)
{
	void *pointer = &pointer;
	struct timespec now;

	locks(), keys(), files();
	SHOW(sscanf("(nil)", "%p", &pointer) == 1 && !pointer);
	SHOW(clock_gettime(77, &now));
	SHOW(sysconf(_SC_PAGESIZE));
	return 0;
}
