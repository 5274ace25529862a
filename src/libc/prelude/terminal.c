/* Terminals and `ioctl`. A standard descriptor may lead to a terminal, whose settings change nothing of what is read. */
#include "file.h"

struct settings {
	unsigned input, output, control, local;
	char line, characters[32];
	unsigned speeds[2];
};

enum { KERNEL_SETTINGS_SIZE = 36, SPEED_BITS = 010017 };

/* Those of a new terminal on Linux. */
static struct settings current = {0x500, 5, 0xbf, 0x8a3b, 0, "\3\34\177\25\4\0\1\0\21\23\32\0\22\17\27\26", {15, 15}};

int isatty(int descriptor)
{
	struct description *description = __qsym_description(descriptor);

	if (!description)
		return 0;
	if (description->file->origin)
		__qsym_answered();
	if (!description->file->entry)
		__qsym_decide_type(description->file, 0);
	return description->file->device == TERMINAL || (errno = ENOTTY, 0);
}

static _Bool can_control(int descriptor)
{
	if (!isatty(descriptor))
		return __qsym_failed(), 0;
	return !__qsym_fails("ioctl", EIO);
}

static int get_settings(int descriptor, void *target, size_t size) { return can_control(descriptor) ? memcpy(target, &current, size), 0 : -1; }
static int set_settings(int descriptor, const void *source, size_t size) { return can_control(descriptor) ? memcpy(&current, source, size), 0 : -1; }

int tcgetattr(int descriptor, struct settings *settings) { return get_settings(descriptor, settings, sizeof *settings); }
int tcsetattr(int descriptor, int when, const struct settings *settings) { return set_settings(descriptor, settings, sizeof *settings); }
int tcflush(int descriptor, int which) { return can_control(descriptor) - 1; }
int tcdrain(int descriptor) { return can_control(descriptor) - 1; }
unsigned cfgetispeed(const struct settings *settings) { return settings->control & SPEED_BITS; }
unsigned cfgetospeed(const struct settings *settings) { return settings->control & SPEED_BITS; }

int cfsetspeed(struct settings *settings, unsigned speed)
{
	if (speed & ~SPEED_BITS)
		return errno = EINVAL, -1;
	settings->control = (settings->control & ~SPEED_BITS) | speed;
	return 0;
}

int cfsetispeed(struct settings *settings, unsigned speed) { return cfsetspeed(settings, speed); }
int cfsetospeed(struct settings *settings, unsigned speed) { return cfsetspeed(settings, speed); }

void cfmakeraw(struct settings *settings)
{
	enum { TIME = 5, MINIMUM, EIGHT_BITS = 060, PARITY = 0400 };

	settings->input &= ~02753;
	settings->output &= ~1;
	settings->local &= ~0100113;
	settings->control = (settings->control & ~PARITY) | EIGHT_BITS;
	settings->characters[MINIMUM] = 1;
	settings->characters[TIME] = 0;
}

char *ttyname(int descriptor) { return can_control(descriptor) ? __qsym_ask_name("terminal", "/dev/pts/0", 256) : NULL; }

static int get_size(int descriptor, unsigned short *size)
{
	if (!can_control(descriptor))
		return -1;
	size[0] = ASK("rows", 24);
	size[1] = ASK("columns", 80);
	size[2] = size[3] = 0;
	return 0;
}

static int count_unread(struct description *description, int *count)
{
	_Bool failed = 0;

	SETTLE_READERS(description->file);
	if (description->file->origin)
		__qsym_answered();
	*count = __qsym_available(description, 0, LARGEST_FILE, &failed);
	return -failed;
}

int ioctl(int descriptor, unsigned request, void *argument)
{
	enum { TCGETS = 0x5401, TCSETS, TCSETSW, TCSETSF, TIOCGWINSZ = 0x5413, TIOCSWINSZ, FIONREAD = 0x541b, FIONBIO = 0x5421 };
	struct description *description = __qsym_description(descriptor);

	if (!description)
		return -1;
	switch (request) {
	case TCGETS: return get_settings(descriptor, argument, KERNEL_SETTINGS_SIZE);
	case TCSETS: case TCSETSW: case TCSETSF: return set_settings(descriptor, argument, KERNEL_SETTINGS_SIZE);
	case TIOCGWINSZ: return get_size(descriptor, argument);
	case TIOCSWINSZ: return can_control(descriptor) - 1;
	case FIONREAD: return count_unread(description, argument);
	case FIONBIO: return description->flags = (description->flags & ~O_NONBLOCK) | (*(int *)argument ? O_NONBLOCK : 0), 0;
	}
	__qsym_unmodelled("this request of `ioctl`");
}
