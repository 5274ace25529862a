/* Users and groups, whose numbers and names are inputs. */
#include "outside.h"

enum { NAME_SIZE = 256, PATH_SIZE = 4096 };

/* The real and the effective user, and then the same for the group. */
static unsigned identity(int which)
{
	static const char *const names[] = {"user", "effective user", "group", "effective group"};
	static unsigned numbers[4];
	static _Bool is_known[4];

	__qsym_answered();
	if (!is_known[which])
		numbers[which] = ASK(names[which], 0);
	is_known[which] = 1;
	return numbers[which];
}

unsigned getuid(void) { return identity(0); }
unsigned geteuid(void) { return identity(1); }
unsigned getgid(void) { return identity(2); }
unsigned getegid(void) { return identity(3); }

static int become(const char *call) { return __qsym_answered(), __qsym_assuming("the program's user and group stay the same"), -__qsym_fails(call, EPERM); }

int setuid(unsigned user) { return become("setuid"); }
int seteuid(unsigned user) { return become("setuid"); }
int setgid(unsigned group) { return become("setgid"); }
int setegid(unsigned group) { return become("setgid"); }
int setgroups(size_t count, const unsigned *groups) { return __qsym_room(groups, count * sizeof *groups), become("setgroups"); }

/* An entry that is missing takes no bad luck, and leaves `errno` alone. */
static _Bool has_entry(const char *call, const char *name)
{
	if (name)
		strlen(name);
	if (__qsym_fails(call, EIO))
		return 0;
	return !ASK("entry is missing", 0) || (__qsym_failed(), 0);
}

static const char *name_for(const char *name, const char *what)
{
	return name ? memcpy(__qsym_reserve(strlen(name) + 1), name, strlen(name)) : __qsym_ask_name(what, "root", NAME_SIZE);
}

static void *user_entry(const char *name, unsigned number)
{
	static struct {
		const char *name, *password;
		unsigned user, group;
		const char *person, *home, *shell;
	} entry = {.password = "x"};

	if (!has_entry("getpw", name))
		return NULL;
	entry.name = name_for(name, "user's name");
	entry.user = name ? ASK("user", 0) : number;
	entry.group = ASK("group", 0);
	entry.person = __qsym_outside_string("person", NULL, "root");
	entry.home = __qsym_outside_string("home", NULL, "/root");
	entry.shell = __qsym_outside_string("shell", NULL, "/bin/sh");
	return &entry;
}

static void *group_entry(const char *name, unsigned number)
{
	static const char *no_members;
	static struct {
		const char *name, *password;
		unsigned group;
		const char **members;
	} entry = {.password = "x", .members = &no_members};

	if (!has_entry("getgr", name))
		return NULL;
	__qsym_assuming("a group lists no members");
	entry.name = name_for(name, "group's name");
	entry.group = name ? ASK("group", 0) : number;
	return &entry;
}

void *getpwnam(const char *name) { return strlen(name), user_entry(name, 0); }
void *getpwuid(unsigned user) { return user_entry(NULL, user); }
void *getgrnam(const char *name) { return strlen(name), group_entry(name, 0); }
void *getgrgid(unsigned group) { return group_entry(NULL, group); }
void endpwent(void) {}
void endgrent(void) {}
const char *getlogin(void) { return has_entry("getlogin", NULL) ? name_for(NULL, "user's name") : NULL; }
