/* The world outside the program, as inputs. In a closed world each input has its usual value, and no event happens. */
#pragma once
#include "prelude.h"

/* As `Habits` in inputs/rules.rs has them. */
enum { WORLD_IS_OPEN = 1, TESTS_STREAMS = 2, LOOKS_AT_OFFSETS = 4 };
unsigned __qsym_habits(void);
#define IS_OPEN_WORLD() (__qsym_habits() & WORLD_IS_OPEN)

/* These make inputs. A `subject` that is a literal goes into the name, and says that the transcript tells of the input. */
unsigned __qsym_outside_number(const char *what, const char *subject, unsigned usual);
char *__qsym_outside_string(const char *what, const char *subject, const char *usual);
/* Bytes, of which no more are known than `__qsym_reveal` has been asked for, if it stores that they are partial. */
char *__qsym_outside_bytes(const char *what, const char *subject, const void *file, size_t *size, _Bool *is_partial);
/* How many of them there are, up to `wanted`. The first `known` are there. Each answer has a path. */
size_t __qsym_reveal(const char *bytes, size_t known, size_t wanted);
/* Whether there are so many, whatever the bound on lengths is. */
_Bool __qsym_reveal_far(const char *bytes, size_t wanted);
/* Their count as one term. */
size_t __qsym_outside_size(const char *bytes);
/* Makes the byte at the offset stand for a space and the text of any number, which it gives. */
size_t __qsym_outside_digits(const char *bytes, size_t offset, int notation, size_t size);
enum { SIGNED_DIGITS, UNSIGNED_DIGITS, FLOAT_DIGITS };
/* The fewest bytes that would overflow the target, if `count` would and they are not very many; otherwise zero. */
size_t __qsym_overflowing(const void *target, size_t count);

/* As `Event` in outcome/event.rs has them. A bound limits how often each happens on a path. */
enum event { FAILURE, SHORT_COUNT, DELAY, SIGNAL, CONNECTION, ENTRY, LINK, VARIABLE };
/* Zero if it does not happen, and otherwise any number from 1 to `most`. */
unsigned __qsym_happens(enum event, unsigned most);
/* Whether the program's call fails by bad luck, which it does only if the program tests for that. `errno` is then one of the codes. */
_Bool __qsym_fails(const char *call, ...);
/* The call fails without any bad luck, as for a missing file. The program may give up after this too. */
void __qsym_failed(void);
/* The call has found nothing, which is a failure only if the program at once gives up. */
void __qsym_lacked(void);
/* The call has come back with nothing new. A path that does this too often at one place is cut. */
void __qsym_idle(void);
/* Nothing more comes from outside, so the path ends here. */
_Noreturn void __qsym_wait_for_ever(void);
/* The process ends with this status, and runs no more of the program. `how` says why no test can do the same. */
_Noreturn void __qsym_vanish(int status, const char *how);

/* Runs a handler, if a signal comes while the program waits. It is null until there is a handler. */
enum interruption { UNINTERRUPTED, RESTARTED, INTERRUPTED };
extern enum interruption (*__qsym_interrupt)(void);
#define INTERRUPTION() (__qsym_interrupt ? __qsym_interrupt() : UNINTERRUPTED)
/* For a call that goes on after a handler with `SA_RESTART`. */
#define IS_INTERRUPTED() (INTERRUPTION() == INTERRUPTED && (__qsym_answered(), __qsym_failed(), errno = EINTR))
void __qsym_pass_time(long seconds, long nanoseconds);

/* The transcript, from which a report tells the story and a test does the same natively. These change nothing. */

/* A test must answer the program's call itself. This comes before the call stores anything. */
void __qsym_answered(void);
/* A test must make the call, but with this count. */
void __qsym_limited(size_t count);
void __qsym_signalled(int signal);
/* The call makes a descriptor that reads the file's bytes from outside, and gives it as a stream if that is not null. */
void __qsym_fed(int descriptor, const void *file, const void *stream);
/* The call uses this path, and `leaves` says that it goes up from the program's folders. */
void __qsym_path_used(const char *path, _Bool leaves);
/*
 * What was there before the program started. `text` is the target of a link; with no type, it says that the file is missing.
 * Without a directory, the name is a whole path, or that of a standard stream.
 */
void __qsym_found_file(const void *file, const void *directory, const char *name, unsigned type, const char *text);
void __qsym_found_variable(const char *name, const char *value);

/* For an input that a test cannot set but by answering the call. */
#define ASK(what, usual) (__qsym_answered(), __qsym_outside_number(what, NULL, usual))
/* The same for a name, which is never empty and has fewer than `size` bytes. */
char *__qsym_ask_name(const char *what, const char *usual, size_t size);
