/* Sockets. A peer sends any bytes in any pieces, and takes whatever it is sent. */
#include "file.h"

enum { AF_UNIX = 1, AF_INET, AF_INET6 = 10, SOCK_STREAM = 1, SOCK_TYPE = 0xf };
enum { MSG_PEEK = 2, MSG_DONTWAIT = 0x40, MSG_WAITALL = 0x100, MSG_NOSIGNAL = 0x4000 };
enum { OWN, PEER };

long readv(int, const void *, int), writev(int, const void *, int);

static int install(struct file *file, struct file *sink, int family, int type, int state)
{
	struct description *description = __qsym_describe(file, O_RDWR | (type & O_NONBLOCK));

	description->sink = sink;
	description->socket = __qsym_reserve(sizeof *description->socket);
	*description->socket = (struct socket){family, type & SOCK_TYPE, state};
	return __qsym_install(description, 0, type & O_CLOEXEC);
}

static int install_outside(int family, int type, int state)
{
	struct file *file = __qsym_outside_file(SOCKET, "peer");
	int descriptor = install(file, NULL, family, type, state);

	__qsym_answered();
	__qsym_fed(descriptor, file, NULL);
	return descriptor;
}

int socket(int family, int type, int protocol)
{
	return __qsym_fails("socket", EMFILE, EAFNOSUPPORT) ? -1 : install_outside(family, type, (type & SOCK_TYPE) == SOCK_STREAM ? NEW : CONNECTED);
}

int socketpair(int family, int type, int protocol, int ends[2])
{
	struct file *ways[2];

	if (family != AF_UNIX)
		return errno = EOPNOTSUPP, -1;
	if ((type & SOCK_TYPE) != SOCK_STREAM)
		__qsym_unmodelled("a pair of sockets that keeps messages apart");
	if (__qsym_fails("socket", EMFILE))
		return -1;
	for (int end = 0; end < 2; end++) {
		ways[end] = __qsym_new_file(SOCKET, 0777);
		ways[end]->readers = ways[end]->writers = 1;
	}
	for (int end = 0; end < 2; end++)
		ends[end] = install(ways[end], ways[!end], family, type, CONNECTED);
	return 0;
}

/* A standard descriptor may be a socket, as it is for a server that `inetd` starts. */
static struct description *socket_at(int descriptor)
{
	struct description *description = __qsym_description(descriptor);

	if (description && !description->socket && !description->sink && IS_OPEN_WORLD()) {
		description->socket = __qsym_reserve(sizeof *description->socket);
		*description->socket = (struct socket){AF_INET, SOCK_STREAM, CONNECTED};
		__qsym_fed(descriptor, description->file, NULL);
	}
	return !description || description->socket ? description : (errno = ENOTSOCK, NULL);
}

/* For a call that must not reach a network in a test. */
static struct socket *answered_socket(int descriptor)
{
	struct description *description = socket_at(descriptor);

	__qsym_answered();
	return description ? description->socket : NULL;
}

static int keep_address(struct address *kept, const void *address, unsigned length)
{
	if (length < sizeof(short) || length > sizeof kept->bytes)
		return errno = EINVAL, -1;
	memcpy(kept->bytes, address, kept->length = length);
	__qsym_use(*(unsigned short *)kept->bytes);
	return 0;
}

static int give_address(struct socket *socket, int whose, void *target, unsigned *length)
{
	struct address *address = &socket->addresses[whose];
	unsigned *words = (unsigned *)address->bytes;

	if (!target)
		return 0;
	if (!address->length) {
		address->length = socket->family == AF_INET ? 16 : socket->family == AF_INET6 ? 28 : sizeof(short);
		words[0] = socket->family | (address->length > 2 ? ASK("port", 0x39c0) << 16 : 0);
		for (int at = 0; at < (socket->family == AF_INET6 ? 4 : socket->family == AF_INET); at++)
			words[at + (socket->family == AF_INET ? 1 : 2)] = ASK("address", 0x0100007f);
	}
	memcpy(target, address->bytes, LEAST((size_t)*length, (size_t)address->length));
	*length = address->length;
	return 0;
}

int bind(int descriptor, const void *address, unsigned length)
{
	struct socket *socket = answered_socket(descriptor);

	return !socket || __qsym_fails("bind", EADDRINUSE, EACCES) ? -1 : keep_address(&socket->addresses[OWN], address, length);
}

int listen(int descriptor, int backlog)
{
	struct socket *socket = answered_socket(descriptor);

	if (!socket || __qsym_fails("listen", EADDRINUSE))
		return -1;
	socket->state = LISTENING;
	return 0;
}

int accept4(int descriptor, void *address, unsigned *length, int flags)
{
	struct socket *listener = answered_socket(descriptor);
	_Bool waits;
	int accepted;

	if (!listener)
		return -1;
	if (listener->state != LISTENING && descriptor >= 3)
		return errno = EINVAL, -1;
	waits = !(__qsym_descriptions[descriptor]->flags & O_NONBLOCK);
	if (__qsym_fails("accept", ECONNABORTED, EMFILE, EINTR) || (waits && IS_INTERRUPTED()))
		return -1;
	if (!listener->has_caller && !__qsym_happens(CONNECTION, 1)) {
		if (waits)
			__qsym_wait_for_ever();
		return __qsym_idle(), __qsym_failed(), errno = EAGAIN, -1;
	}
	listener->has_caller = 0;
	if ((accepted = install_outside(listener->family, listener->type | flags, CONNECTED)) >= 0)
		give_address(__qsym_descriptions[accepted]->socket, PEER, address, length);
	return accepted;
}

int accept(int descriptor, void *address, unsigned *length) { return accept4(descriptor, address, length, 0); }

int connect(int descriptor, const void *address, unsigned length)
{
	struct socket *socket = answered_socket(descriptor);

	if (!socket || keep_address(&socket->addresses[PEER], address, length) < 0)
		return -1;
	if (socket->type == SOCK_STREAM && socket->state != NEW && descriptor >= 3)
		return errno = EISCONN, -1;
	if (socket->type == SOCK_STREAM && !IS_OPEN_WORLD())
		return errno = ECONNREFUSED, -1;
	if (__qsym_fails("connect", ECONNREFUSED, ETIMEDOUT, ENETUNREACH))
		return -1;
	socket->state = CONNECTED;
	return __qsym_descriptions[descriptor]->flags & O_NONBLOCK && __qsym_happens(DELAY, 1) ? (errno = EINPROGRESS, -1) : 0;
}

int shutdown(int descriptor, unsigned how)
{
	enum { READING, WRITING, BOTH };
	struct description *description = socket_at(descriptor);

	if (!description)
		return -1;
	if (!description->sink)
		__qsym_answered();
	if (how > BOTH || description->socket->state != CONNECTED)
		return errno = how > BOTH ? EINVAL : ENOTCONN, -1;
	if (__qsym_fails("shutdown", ENOTCONN))
		return -1;
	description->socket->stops_reading |= how != WRITING;
	description->socket->stops_writing |= how != READING;
	if (description->sink && how != READING)
		description->sink->writers = 0;
	return 0;
}

int setsockopt(int descriptor, int level, int name, const void *value, unsigned length)
{
	__qsym_room(value, length);
	return !answered_socket(descriptor) || __qsym_fails("setsockopt", ENOPROTOOPT) ? -1 : 0;
}

int getsockopt(int descriptor, int level, int name, void *value, unsigned *length)
{
	enum { SOL_SOCKET = 1, SO_TYPE = 3, SO_ERROR };
	struct socket *socket = answered_socket(descriptor);
	int number;

	if (!socket || __qsym_fails("getsockopt", ENOPROTOOPT))
		return -1;
	number = level == SOL_SOCKET && name == SO_TYPE ? socket->type : ASK("option", 0) & (name == SO_ERROR ? 127 : 0xffffff);
	memset(value, 0, *length);
	memcpy(value, &number, LEAST((size_t)*length, sizeof number));
	return 0;
}

int getsockname(int descriptor, void *address, unsigned *length)
{
	struct socket *socket = answered_socket(descriptor);

	return !socket || __qsym_fails("getsockname", ENOMEM) ? -1 : give_address(socket, OWN, address, length);
}

int getpeername(int descriptor, void *address, unsigned *length)
{
	struct socket *socket = answered_socket(descriptor);

	return !socket || __qsym_fails("getpeername", ENOTCONN) ? -1 : give_address(socket, PEER, address, length);
}

long recvfrom(int descriptor, char *bytes, size_t count, int flags, void *address, unsigned *length)
{
	struct description *description = socket_at(descriptor);
	int kept;
	long got, more;

	if (!description || __qsym_fails("read", ECONNRESET, EINTR, ETIMEDOUT))
		return -1;
	if (description->socket->state != CONNECTED)
		return __qsym_answered(), errno = ENOTCONN, -1;
	if (address || flags & MSG_WAITALL || description->socket->type != SOCK_STREAM)
		__qsym_answered();
	kept = description->flags;
	description->flags |= flags & MSG_DONTWAIT ? O_NONBLOCK : 0;
	got = __qsym_read(description, bytes, count);
	if (flags & MSG_WAITALL && description->socket->type == SOCK_STREAM)
		while (got > 0 && got < count && (more = __qsym_read(description, bytes + got, count - got)) > 0)
			got += more;
	description->flags = kept;
	if (got > 0 && flags & MSG_PEEK)
		__qsym_advance(description, -got);
	if (got >= 0)
		give_address(description->socket, PEER, address, length);
	return got;
}

long sendto(int descriptor, const void *bytes, size_t count, int flags, const void *address, unsigned length)
{
	struct description *description = socket_at(descriptor);
	struct socket *socket = description ? description->socket : NULL;

	if (!socket || __qsym_fails("write", EPIPE, ECONNRESET, EINTR))
		return -1;
	if (address && keep_address(&(struct address){0}, address, length) < 0)
		return -1;
	if (socket->type != SOCK_STREAM)
		return __qsym_answered(), __qsym_print(0, bytes, count), count;
	if (flags & MSG_NOSIGNAL && (socket->stops_writing || (description->sink && !description->sink->readers)))
		return errno = EPIPE, -1;
	return __qsym_write(description, bytes, count);
}

long recv(int descriptor, char *bytes, size_t count, int flags) { return recvfrom(descriptor, bytes, count, flags, NULL, NULL); }
long send(int descriptor, const void *bytes, size_t count, int flags) { return sendto(descriptor, bytes, count, flags, NULL, 0); }

struct message {
	void *address;
	unsigned address_length;
	void *pieces;
	size_t count;
	void *control;
	size_t control_length;
	int flags;
};

/* A peer sends no descriptors or other control messages. */
long recvmsg(int descriptor, struct message *message, int flags)
{
	struct description *description = socket_at(descriptor);

	if (!description)
		return -1;
	if (flags & (MSG_PEEK | MSG_DONTWAIT | MSG_WAITALL) || message->control_length)
		__qsym_unmodelled("`recvmsg` with flags or control messages");
	give_address(description->socket, PEER, message->address, &message->address_length);
	message->flags = 0;
	return readv(descriptor, message->pieces, message->count);
}

long sendmsg(int descriptor, const struct message *message, int flags)
{
	return socket_at(descriptor) ? writev(descriptor, message->pieces, message->count) : -1;
}
