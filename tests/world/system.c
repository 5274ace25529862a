/* Peers, children, signals, users and the rest. Each name starts with the fault that the function has, or with `ok`. */
#include <assert.h>
#include <locale.h>
#include <math.h>
#include <netdb.h>
#include <pwd.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int table[4];

void out_of_bounds_announced_length(void)
{
	struct addrinfo *address;
	unsigned char length, body[8];
	if (getaddrinfo("server.invalid", "80", NULL, &address))
		return;
	int peer = socket(address->ai_family, SOCK_STREAM, 0);
	if (peer >= 0 && connect(peer, address->ai_addr, address->ai_addrlen) == 0 && recv(peer, &length, 1, 0) == 1)
		recv(peer, body, length, 0);
	if (peer >= 0)
		close(peer);
	freeaddrinfo(address);
}

int out_of_bounds_status(void)
{
	int status = system("true");
	return status < 0 ? 0 : table[WEXITSTATUS(status)];
}

int out_of_bounds_output_of_a_child(void)
{
	FILE *output = popen("true", "r");
	if (!output)
		return 0;
	int first = fgetc(output);
	pclose(output);
	return first < 0 ? 0 : table[first];
}

static char *shared;

static void release(int signal) { free(shared); }

void double_free_in_a_handler(void)
{
	shared = malloc(4);
	signal(SIGTERM, release);
	sleep(1);
	free(shared);
}

void ok_signal_sent_to_any_process(int signal) { kill(getpid(), signal); }

int null_dereference_unknown_user(void) { return *getpwuid(getuid())->pw_name; }

void ok_time_moves_on(void)
{
	time_t before = time(NULL);
	sleep(2);
	assert(time(NULL) >= before + 2);
}

void ok_same_seed(void)
{
	srand(3);
	int first = rand();
	srand(3);
	assert(first == rand());
}

int out_of_bounds_random_number(void) { return table[rand() % 5]; }

int out_of_bounds_wide_character(wchar_t character)
{
	char bytes[3];
	return setlocale(LC_ALL, "C.UTF-8") && character < 0x10000 ? table[wctomb(bytes, character) + 1] : 0;
}

int out_of_bounds_unmatched_group(const char *text)
{
	regex_t pattern;
	regmatch_t groups[2];
	if (regcomp(&pattern, "^a(b)?", REG_EXTENDED))
		return 0;
	int first = regexec(&pattern, text, 2, groups, 0) ? 0 : text[groups[1].rm_so];
	regfree(&pattern);
	return first;
}

int ok_exponential(double x) { return x <= 0 ? table[(int)(exp(x) * 3)] : 0; }
int ok_sine(double x) { return x > -9 && x < 9 ? table[(int)(sin(x) + 1)] : 0; }
int out_of_bounds_logarithm(double x) { return x >= 1 && x < 100 ? table[(int)log(x)] : 0; }
