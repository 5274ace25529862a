/* The test of the length forgets the string's terminator. */
#include <string.h>

struct user { char name[8]; int is_admin; };

int login(const char *name)
{
	struct user user = {"", 0};
	if (strlen(name) <= sizeof user.name)
		strcpy(user.name, name);
	return user.is_admin;
}
