/* Each exported function has a bug of a well-known sort unless its first argument is 1. Its name
 * starts with the one kind of fault that `qsym check` must find, and mended it must be verified. */
#include <stdio.h>
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "../symbolic/harness.h"
