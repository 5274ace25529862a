#include <stdio.h>
#include <stdlib.h>

/* Greets the user in the language whose number is in a file of settings. */
int main(void)
{
	static const char *const greetings[] = {"Hello", "Hallo", "Bonjour"};
	const char *user = getenv("USER");
	FILE *settings = fopen("greet.conf", "r");
	unsigned language = 0;

	if (settings) {
		if (fscanf(settings, "%u", &language) != 1 || language > 3)
			language = 0;
		fclose(settings);
	}
	if (user)
		printf("%s, %s\n", greetings[language], user);
	return 0;
}
