/* errno.rs finds this by its name. */
static int errno;

int *__errno_location(void) { return &errno; }
