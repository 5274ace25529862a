/* `poll`, `select` and `epoll`. What comes from outside is there at once, unless it is delayed. */
#include "file.h"

enum { POLLIN = 1, POLLOUT = 4, POLLERR = 8, POLLHUP = 16, POLLNVAL = 32, POLLRDNORM = 64, POLLWRNORM = 256 };
enum { READABLE = POLLIN | POLLRDNORM, WRITABLE = POLLOUT | POLLWRNORM, ALWAYS_TOLD = POLLERR | POLLHUP | POLLNVAL };

struct watch {
	int descriptor;
	short wanted, found;
};

static int state_of_own_pipe(const struct description *description)
{
	const struct file *file = description->file, *sink = description->sink;
	int state = 0;

	if (ACCESS(description) != O_WRONLY)
		state |= (UNREAD_IN(description) || (description->socket && !file->writers) ? READABLE : 0) | (file->writers ? 0 : POLLHUP);
	if (ACCESS(description) != O_RDONLY)
		state |= (sink->size - sink->drained < PIPE_CAPACITY ? WRITABLE : 0) | (sink->readers || description->socket ? 0 : POLLERR);
	return state;
}

/* `is_outside` is set if the answer was the world's to give. */
static int state_of(struct description *description, int wanted, _Bool *is_outside)
{
	struct socket *socket = description->socket;
	struct file *file = description->file;
	_Bool failed = 0;

	SETTLE_READERS(file);
	if (socket && socket->state == LISTENING) {
		*is_outside = 1;
		if (wanted & READABLE && !socket->has_caller)
			socket->has_caller = __qsym_happens(CONNECTION, 1);
		return socket->has_caller ? READABLE : 0;
	}
	if (!file->origin && (file->type == PIPE || socket) && !(file->sequel && !UNREAD_IN(description) && ACCESS(description) != O_WRONLY))
		return state_of_own_pipe(description);
	if (!IS_LIVE(file) && !file->sequel)
		return READABLE | WRITABLE;
	*is_outside = 1;
	if (!(wanted & READABLE) || __qsym_happens(DELAY, 1))
		return WRITABLE;
	/* A pipe that has ended says only that. */
	return file->type == PIPE && !__qsym_available(description, 0, 1, &failed) ? POLLHUP : READABLE | WRITABLE;
}

/* `milliseconds` is negative for no limit. */
static int wait_for(struct watch *watches, size_t count, long milliseconds)
{
	_Bool is_outside = 0;
	int ready = 0;

	if (count > MOST_DESCRIPTORS)
		return errno = EINVAL, -1;
	if (__qsym_fails("poll", EINTR, ENOMEM))
		return -1;
	if (milliseconds && INTERRUPTION() != UNINTERRUPTED)
		return __qsym_answered(), __qsym_failed(), errno = EINTR, -1;
	__qsym_answered();
	for (struct watch *watch = watches; watch < watches + count; watch++) {
		unsigned descriptor = watch->descriptor;
		struct description *description = descriptor < __qsym_descriptor_limit ? __qsym_descriptions[descriptor] : NULL;
		int state = description ? state_of(description, watch->wanted, &is_outside) : watch->descriptor < 0 ? 0 : POLLNVAL;

		ready += (watch->found = state & (watch->wanted | ALWAYS_TOLD)) != 0;
	}
	if (ready)
		return ready;
	if (milliseconds < 0 && (is_outside || !count || __qsym_interrupt))
		__qsym_wait_for_ever();
	if (milliseconds < 0)
		return __qsym_await_change("the program waits for bytes that only it could write"), wait_for(watches, count, milliseconds);
	__qsym_idle();
	__qsym_pass_time(milliseconds / 1000, milliseconds % 1000 * 1000000);
	return 0;
}

static long milliseconds_in(const long *time, long parts) { return time ? time[0] * 1000 + (time[1] + parts - 1) / parts : -1; }

int poll(struct watch *watches, size_t count, int milliseconds) { return wait_for(watches, count, milliseconds); }
int ppoll(struct watch *watches, size_t count, const long *time) { return wait_for(watches, count, milliseconds_in(time, 1000000)); }

#define WORD_OF(set, descriptor) ((set)[(descriptor) / 64])
#define HAS(set, descriptor) ((set) && WORD_OF(set, descriptor) >> (descriptor) % 64 & 1)

static _Bool keep_if(size_t *set, int descriptor, _Bool is_ready)
{
	if (HAS(set, descriptor) && !is_ready)
		WORD_OF(set, descriptor) ^= 1ul << descriptor % 64;
	return HAS(set, descriptor);
}

static int select_for(int limit, size_t *reading, size_t *writing, size_t *urgent, long milliseconds)
{
	struct watch watches[MOST_DESCRIPTORS];
	int count = 0, ready = 0;

	if (limit < 0)
		return errno = EINVAL, -1;
	for (int descriptor = 0; descriptor < limit && descriptor < __qsym_descriptor_limit; descriptor++) {
		int wanted = (HAS(reading, descriptor) ? POLLIN : 0) | (HAS(writing, descriptor) ? POLLOUT : 0);

		if (!wanted && !HAS(urgent, descriptor))
			continue;
		if (!__qsym_description(descriptor))
			return -1;
		watches[count++] = (struct watch){descriptor, wanted};
	}
	if (wait_for(watches, count, milliseconds) < 0)
		return -1;
	for (struct watch *watch = watches; watch < watches + count; watch++) {
		ready += keep_if(reading, watch->descriptor, watch->found & (POLLIN | POLLHUP | POLLERR));
		ready += keep_if(writing, watch->descriptor, watch->found & (POLLOUT | POLLERR));
		keep_if(urgent, watch->descriptor, 0);
	}
	return ready;
}

int select(int limit, size_t *reading, size_t *writing, size_t *urgent, long *time)
{
	int ready = select_for(limit, reading, writing, urgent, milliseconds_in(time, 1000));

	if (time && !ready)
		time[0] = time[1] = 0;
	return ready;
}

int pselect(int limit, size_t *reading, size_t *writing, size_t *urgent, const long *time)
{
	return select_for(limit, reading, writing, urgent, milliseconds_in(time, 1000000));
}

/* An event is a word of flags and eight bytes of the program's own. Only x86 has no padding between. */
static size_t data_offset(void) { return __qsym_architecture() == AMD64 || __qsym_architecture() == I386 ? 4 : 8; }
#define EVENT_SIZE (data_offset() + 8)

struct interest {
	struct interest *next;
	int descriptor;
	const struct description *description;
	unsigned wanted;
	void *data;
};

int epoll_create1(int flags)
{
	return __qsym_fails("epoll_create", EMFILE) ? -1 : __qsym_install(__qsym_describe(__qsym_new_file(DEVICE, 0600), O_RDWR), 0, flags & O_CLOEXEC);
}

int epoll_create(int size) { return size > 0 ? epoll_create1(0) : (errno = EINVAL, -1); }

static _Bool is_closed(const struct interest *interest) { return __qsym_descriptions[interest->descriptor] != interest->description; }

int epoll_ctl(int set, int operation, int descriptor, const char *event)
{
	enum { ADD = 1, DELETE, MODIFY };
	struct description *owner = __qsym_description(set), *description = __qsym_description(descriptor);
	struct interest **link;

	if (!owner || !description || __qsym_fails("epoll_ctl", ENOMEM))
		return -1;
	__qsym_answered();
	for (link = &owner->interests; *link && ((*link)->descriptor != descriptor || is_closed(*link));)
		link = &(*link)->next;
	if ((operation == ADD) != !*link)
		return errno = *link ? EEXIST : ENOENT, -1;
	if (operation == DELETE)
		return *link = (*link)->next, 0;
	if (!*link)
		*(*link = __qsym_reserve(sizeof **link)) = (struct interest){NULL, descriptor, description};
	memcpy(&(*link)->wanted, event, sizeof(unsigned));
	memcpy(&(*link)->data, event + data_offset(), sizeof(void *));
	return 0;
}

/* An edge is told as a level is, which allows all that it does. */
int epoll_wait(int set, char *events, int most, int milliseconds)
{
	enum { ONE_SHOT = 1 << 30 };
	struct description *owner = __qsym_description(set);
	struct watch watches[MOST_DESCRIPTORS], *watch = watches;
	int told = 0;

	if (!owner || most <= 0)
		return errno = owner ? EINVAL : EBADF, -1;
	__qsym_room(events, (size_t)most * EVENT_SIZE);
	for (struct interest *interest = owner->interests; interest; interest = interest->next)
		*watch++ = (struct watch){is_closed(interest) || !interest->wanted ? -1 : interest->descriptor, interest->wanted};
	if (wait_for(watches, watch - watches, milliseconds) < 0)
		return -1;
	watch = watches;
	for (struct interest *interest = owner->interests; interest && told < most; interest = interest->next, watch++) {
		if (!watch->found)
			continue;
		memcpy(events + told * EVENT_SIZE, &(unsigned){watch->found}, sizeof(unsigned));
		memcpy(events + told++ * EVENT_SIZE + data_offset(), &interest->data, sizeof(void *));
		interest->wanted *= !(interest->wanted & ONE_SHOT);
	}
	return told;
}

int epoll_pwait(int set, char *events, int most, int milliseconds) { return epoll_wait(set, events, most, milliseconds); }
