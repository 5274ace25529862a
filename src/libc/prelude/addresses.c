/* The addresses of the Internet, as text and from a resolver, which may give any. */
#include "outside.h"

enum { AF_UNSPEC, AF_INET = 2, AF_INET6 = 10, SOCK_STREAM = 1 };
enum { EAI_NONAME = -2, EAI_AGAIN = -3, EAI_FAMILY = -6, EAI_MEMORY = -10, EAI_OVERFLOW = -12 };

size_t strtoul(const char *, char **, int);
size_t strlcpy(char *, const char *, size_t);
unsigned short htons(unsigned short);
unsigned htonl(unsigned);

static _Bool is_digit(char byte) { return byte - (unsigned)'0' < 10; }

static _Bool parse_dotted(const char *text, unsigned char *bytes)
{
	for (int at = 0; at < 4; at++) {
		unsigned number = 0;

		if (!is_digit(*text) || (*text == '0' && is_digit(text[1])))
			return 0;
		while (is_digit(*text))
			if ((number = number * 10 + (*text++ - '0')) > 255)
				return 0;
		if (*text++ != (at < 3 ? '.' : 0))
			return 0;
		bytes[at] = number;
	}
	return 1;
}

static _Bool parse_groups(const char *text, unsigned char *bytes)
{
	int used = 0, gap = -1;

	if (*text == ':' && *++text != ':')
		return 0;
	while (*text) {
		size_t digits = strspn(text, "0123456789abcdefABCDEF");
		unsigned group = 0;

		if (!digits) {
			if (*text++ != ':' || gap >= 0)
				return 0;
			gap = used;
		} else if (text[digits] == '.') {
			if (used > 12 || !parse_dotted(text, bytes + used))
				return 0;
			used += 4;
			break;
		} else {
			if (digits > 4 || used == 16)
				return 0;
			for (; digits; digits--, text++)
				group = group * 16 + (*text & 15) + (*text > '9') * 9;
			bytes[used++] = group >> 8;
			bytes[used++] = group;
			if (*text && (*text++ != ':' || !*text))
				return 0;
		}
	}
	if (gap < 0 || used == 16)
		return gap < 0 && used == 16;
	memmove(bytes + 16 - (used - gap), bytes + gap, used - gap);
	return memset(bytes + gap, 0, 16 - used), 1;
}

int inet_pton(int family, const char *text, void *target)
{
	unsigned char bytes[16];

	if (family != AF_INET && family != AF_INET6)
		return errno = EAFNOSUPPORT, -1;
	if (!(family == AF_INET ? parse_dotted : parse_groups)(text, bytes))
		return 0;
	return memcpy(target, bytes, family == AF_INET ? 4 : 16), 1;
}

static int write_dotted(char *text, const unsigned char *bytes) { return snprintf(text, 16, "%u.%u.%u.%u", bytes[0], bytes[1], bytes[2], bytes[3]); }

/* The first of the longest runs of two or more zero groups is left out. */
static void write_groups(char *text, const unsigned char *bytes)
{
	int gap = -1, longest = 1;

	for (int at = 0, run = 0; at < 8; at++) {
		run = bytes[2 * at] | bytes[2 * at + 1] ? 0 : run + 1;
		if (run > longest)
			gap = at + 1 - (longest = run);
	}
	for (int at = 0; at < 8; at++) {
		if (at == gap) {
			text += snprintf(text, 3, at + longest == 8 ? "::" : ":");
			at += longest - 1;
		} else if (at == 6 && !gap && (longest == 6 || (longest == 5 && (bytes[10] & bytes[11]) == 255))) {
			*text = ':';
			write_dotted(text + 1, bytes + 12);
			return;
		} else {
			text += snprintf(text, 6, at ? ":%x" : "%x", bytes[2 * at] << 8 | bytes[2 * at + 1]);
		}
	}
}

char *inet_ntop(int family, const unsigned char *bytes, char *target, unsigned size)
{
	char text[64];

	__qsym_room(target, size);
	if (family != AF_INET && family != AF_INET6)
		return errno = EAFNOSUPPORT, NULL;
	family == AF_INET ? (void)write_dotted(text, bytes) : write_groups(text, bytes);
	return strlen(text) < size ? strcpy(target, text) : (errno = ENOSPC, NULL);
}

char *inet_ntoa(unsigned address)
{
	static char text[16];

	return write_dotted(text, (unsigned char *)&address), text;
}

/* The last of up to four numbers fills the bytes that are left. */
int inet_aton(const char *text, unsigned *address)
{
	size_t whole = 0, number;
	char *end;

	for (int at = 0; at < 4 && is_digit(*text); at++, text = end + 1) {
		number = strtoul(text, &end, 0);
		if (*end != '.') {
			if (number >> (32 - 8 * at) || (*end && !strchr(" \t\n\v\f\r", *end)))
				return 0;
			if (address)
				*address = htonl(whole | number);
			return 1;
		}
		if (number > 255)
			return 0;
		whole |= number << (24 - 8 * at);
	}
	return 0;
}

unsigned inet_addr(const char *text)
{
	unsigned address;

	return inet_aton(text, &address) ? address : -1;
}

const unsigned char in6addr_any[16], in6addr_loopback[16] = {[15] = 1};

struct information {
	int flags, family, type, protocol;
	unsigned length;
	void *address;
	char *name;
	struct information *next;
	/* What `address` points to. */
	unsigned words[7];
};

/* In a closed world only numbers and `localhost` are known. */
static _Bool resolve(const char *host, int family, unsigned *words)
{
	int count = family == AF_INET ? 1 : 4;

	if (!IS_OPEN_WORLD() && strcmp(host, "localhost") != 0)
		return inet_pton(family, host, words) == 1;
	strlen(host);
	for (int at = 0; at < count; at++)
		words[at] = ASK("address", at < count - 1 ? 0 : family == AF_INET ? 0x0100007f : 0x01000000);
	return 1;
}

int getaddrinfo(const char *host, const char *service, const struct information *hints, struct information **result)
{
	enum { PASSIVE = 1, CANONICAL = 2 };
	int family = hints ? hints->family : AF_UNSPEC, flags = hints ? hints->flags : 0;
	struct information found = {flags, .type = hints && hints->type ? hints->type : SOCK_STREAM}, *copy;
	unsigned port = 0;

	__qsym_answered();
	if (family != AF_UNSPEC && family != AF_INET && family != AF_INET6)
		return EAI_FAMILY;
	if ((!host && !service) || __qsym_fails("getaddrinfo", EAGAIN))
		return EAI_NONAME;
	if (service)
		port = __qsym_is_certain(is_digit(*service)) ? strtoul(service, NULL, 10) : (strlen(service), ASK("port", 80));
	found.family = family != AF_UNSPEC ? family : ASK("has IPv6", host && __qsym_is_certain(*host == ':')) ? AF_INET6 : AF_INET;
	found.length = found.family == AF_INET ? 16 : 28;
	found.words[0] = found.family | (unsigned)htons(port) << 16;
	if ((host || !(flags & PASSIVE)) && !resolve(host ? host : "localhost", found.family, found.words + (found.family == AF_INET ? 1 : 2)))
		return EAI_NONAME;
	if (flags & CANONICAL)
		found.name = __qsym_ask_name("host", "localhost", 256);
	if (!(copy = malloc(sizeof *copy)))
		return EAI_MEMORY;
	*copy = found;
	copy->address = copy->words;
	*result = copy;
	return 0;
}

void freeaddrinfo(struct information *information) { __qsym_answered(), free(information); }

const char *gai_strerror(int code)
{
	return code == EAI_NONAME ? "Name or service not known" : code == EAI_MEMORY ? "Memory allocation failure" :
	       code == EAI_FAMILY ? "ai_family not supported" : code ? "Unknown error" : "Success";
}

int getnameinfo(const unsigned short *address, unsigned length, char *host, unsigned host_size, char *service, unsigned service_size, int flags)
{
	enum { NUMERIC_HOST = 1 };

	__qsym_answered();
	if (*address != AF_INET && *address != AF_INET6)
		return EAI_FAMILY;
	if (__qsym_fails("getnameinfo", EAGAIN))
		return EAI_AGAIN;
	if (host && host_size && flags & NUMERIC_HOST) {
		if (!inet_ntop(*address, (const unsigned char *)address + (*address == AF_INET ? 4 : 8), host, host_size))
			return EAI_OVERFLOW;
	} else if (host && host_size && strlcpy(host, __qsym_ask_name("host", "localhost", 256), host_size) >= host_size) {
		return EAI_OVERFLOW;
	}
	return service && service_size && snprintf(service, service_size, "%u", htons(address[1])) >= service_size ? EAI_OVERFLOW : 0;
}

int *__h_errno_location(void)
{
	static int code;

	return &code;
}

void *gethostbyname(const char *name)
{
	static unsigned address;
	static void *addresses[] = {&address, NULL};
	static struct {
		char *name;
		void **aliases;
		int family, length;
		void **addresses;
	} host = {NULL, addresses + 1, AF_INET, sizeof address, addresses};

	/* A name that nobody knows takes no bad luck. */
	if (ASK("host is unknown", 0) || !resolve(name, AF_INET, &address))
		return __qsym_failed(), *__h_errno_location() = 1, NULL;
	host.name = __qsym_ask_name("host", "localhost", 256);
	return &host;
}
