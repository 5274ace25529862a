/* As in a kernel, a descriptor leads to a description, which is a position in a file. */
#pragma once
#include "outside.h"

#define LARGEST_FILE (1ul << 30)
#define MOST_DESCRIPTORS 1024

enum {
	O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE, O_CREAT = 0100, O_EXCL = 0200, O_TRUNC = 01000, O_APPEND = 02000, O_NONBLOCK = 04000,
	O_LARGEFILE = 0100000, O_DIRECTORY = 0200000, O_NOFOLLOW = 0400000, O_CLOEXEC = 02000000, O_PATH = 010000000,
	O_TMPFILE = 020000000 | O_DIRECTORY
};
/* Turns the target's flags into these, and back. ARM has `O_DIRECTORY` and `O_NOFOLLOW` where others have `O_DIRECT` and `O_LARGEFILE`. */
#define SWAP_FLAGS(flags) \
	(__qsym_architecture() != ARM64 && __qsym_architecture() != ARM ? (flags) : \
	 ((flags) & ~0740000) | ((flags) & 0140000) << 2 | ((flags) & 0600000) >> 2)
enum { AT_FDCWD = -100, AT_SYMLINK_NOFOLLOW = 0x100, AT_REMOVEDIR = 0x200, AT_SYMLINK_FOLLOW = 0x400, AT_EMPTY_PATH = 0x1000 };
enum { SEEK_SET, SEEK_CUR, SEEK_END };
/* The type of a file from outside is undecided until the program does something that tells. */
enum {
	UNDECIDED, PIPE = 010000, DEVICE = 020000, DIRECTORY = 040000, DISK = 060000, REGULAR = 0100000, SYMBOLIC_LINK = 0120000,
	SOCKET = 0140000, PERMISSIONS = 07777
};
enum { FIRST_STANDARD_NODE = 100, BLOCK = 4096, PIPE_CAPACITY = 65536, SIGPIPE = 13 };

struct file {
	unsigned type, permissions, node, links, owner, group;
	long times[4];
	char *bytes;
	size_t size;

	/* For a file from outside, what its bytes are called as an input, and the path or name that it was asked for by. */
	const char *origin, *subject;
	/* Whether its bytes are yet to be asked for, whether there may be more than `size`, and whether they are still the input's. */
	_Bool is_unloaded, is_partial, is_borrowed;
	/* Whether it is not yet known to exist, and whether its owner, times and permissions are yet to be asked for. */
	_Bool is_doubtful, lacks_status;
	/* Whether a byte stands for a number's text, and whether the last known byte has been seen only to end one. */
	_Bool has_numbers, has_lookahead;
	/* What has been appended to it while it was unloaded; for a pipe, what another process writes after its own bytes. */
	struct file *sequel;

	/* For a directory, whether it may have entries that the program has not met. */
	_Bool has_unknown_entries;
	/* Its first name. */
	struct entry *entry;
	struct file *parent;

	enum { PLAIN, TERMINAL, RANDOM, FULL } device;
	_Bool has_ended;
	/* For a pipe, its open ends, and how many of its bytes have been read. */
	int readers, writers;
	size_t drained;
	/* Whether a stream may have read ahead in it. */
	_Bool has_streams;
};

struct description {
	/* What is read, and what is written to. A socket's second is null if its peer is outside. */
	struct file *file, *sink;
	size_t position;
	int flags, descriptors;
	/* 1 or 2 if what is written goes to standard output or error. */
	int console;
	/* Whether `position` is the end of a file that is unloaded. */
	_Bool is_at_end;
	/* Whether it is the one that has read the file's numbers. */
	_Bool has_numbers;
	/* From 1, the slot of a stream that reads here, and that has natively read ahead of `position`. */
	int reader;
	struct socket *socket;
	struct interest *interests;
};

struct socket {
	int family, type;
	enum { NEW, LISTENING, CONNECTED } state;
	/* Whether a peer waits to be accepted, and whether the program has shut either way down. */
	_Bool has_caller, stops_reading, stops_writing;
	/* Its own, and its peer's. */
	struct address {
		char bytes[128];
		unsigned length;
	} addresses[2];
};

struct entry {
	struct entry *next;
	/* `file` is null where the name is known to be missing. */
	struct file *directory, *file;
	const char *name;
};

/* What a path names. */
struct place {
	struct file *directory, *file;
	/* The last part of the path. */
	const char *name;
	struct entry *entry;
	/* Whether the name is `.`, `..` or that of the root. */
	_Bool is_special, ends_in_slash;
};

extern struct description *__qsym_descriptions[MOST_DESCRIPTORS];
/* No descriptor from here on has ever been open. */
extern int __qsym_descriptor_limit;
/* Gives streams what they have natively read ahead in the file. It is null until one has read. */
extern void (*__qsym_settle_readers)(struct file *);
/* Comes before descriptor 1 or 2 is closed. */
void __qsym_leave_console(int descriptor);

/* The program has been given this descriptor, or this stream on it, and must not lose it. */
void __qsym_opened(int descriptor, const void *stream);
void __qsym_closed(int descriptor);
/* Null, with `errno` set, if it is not open. */
struct description *__qsym_description(unsigned descriptor);
struct description *__qsym_describe(struct file *, int flags);
/* Gives the description the lowest free descriptor from `least` on. */
int __qsym_install(struct description *, int least, _Bool closes_at_exec);
int __qsym_close(int descriptor);
int dup2(int old, unsigned new);

/* An empty one, in no directory. */
struct file *__qsym_new_file(unsigned type, unsigned permissions);
/* One whose bytes are an input of this name. */
struct file *__qsym_outside_file(unsigned type, const char *origin);
/* Asks what a file from outside is, if that is undecided. */
void __qsym_decide_type(struct file *, _Bool may_be_link);
/* Says what it is, if that is undecided. */
void __qsym_take_for(struct file *, unsigned type);
void __qsym_load(struct file *);
/* Makes all its bytes known, and its own to change. */
void __qsym_own(struct file *);
size_t __qsym_position(struct description *);
/* How many bytes can be read, which may be more than `wanted`. It waits for `needed`, and fewer are the end or a failure. */
size_t __qsym_available(struct description *, size_t needed, size_t wanted, _Bool *failed);
/* Lets bytes from outside be enough to overflow a target that is said to have room for `count`. */
void __qsym_offer_overflow(struct description *, size_t skipped, const void *target, size_t count);
void __qsym_advance(struct description *, size_t count);
long __qsym_read(struct description *, void *bytes, size_t count);
long __qsym_put(struct description *, const void *bytes, size_t count);
long __qsym_write(struct description *, const void *bytes, size_t count);
long __qsym_seek(struct description *, long offset, int whence);
/* Prints to a console, or for 0 only checks the bytes and notes them for `equiv`. */
void __qsym_print(int console, const void *bytes, size_t count);
int raise(int);

enum { FOLLOWS = 1, ASKS = 2, OPENS = 4, CREATES = 8 };
/* False, with `errno` set, if a directory on the way is missing. The file itself may be. Without `ASKS`, an unknown one is. */
_Bool __qsym_find(int directory, const char *path, int how, struct place *);
/* The same for a file that must exist. */
_Bool __qsym_find_file(int directory, const char *path, int how, struct place *);
/* The same for a name that must be free. */
_Bool __qsym_find_free(int directory, const char *path, struct place *);
/* Gives the file the name of a place that has none. */
void __qsym_link(struct place *, struct file *);
/* Finds the place's name in its directory. */
void __qsym_look_up(struct place *);
/* Says that a doubtful file exists. */
void __qsym_confirm(struct file *);
int __qsym_open(int directory, const char *path, int flags, unsigned mode);

extern struct entry *__qsym_entries;
extern struct file __qsym_root, __qsym_first_directory, *__qsym_current_directory;
extern unsigned __qsym_hidden_permissions;

#define ACCESS(description) ((description)->flags & O_ACCMODE)
#define UNREAD_IN(description) ((description)->file->size - LEAST((description)->position, (description)->file->size))
#define SETTLE_READERS(file) ((file)->has_streams ? __qsym_settle_readers(file) : (void)0)
/* Whether its bytes come from another process or a person, who may take their time. */
#define IS_LIVE(file) ((file)->origin && (file)->type != REGULAR && !(file)->entry)
