/* What the tests and reproducers that qsym writes are made of. Needs POSIX, and gcc or clang. */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The IL does not tell a result of type int from a char or a short, whose upper bits mean nothing. */
#ifndef RESULT_BITS
#define RESULT_BITS 32
#endif
#ifndef TEST_SECONDS
#define TEST_SECONDS 60
#endif

#define QSYM_HELPER static __attribute__((unused))
#define QSYM_BYTES(literal) (const unsigned char *)(literal), sizeof(literal) - 1

/* Shared with the parent process, which judges how a test ended. */
static struct qsym_state {
	const char *name;
	int has_failed, has_returned, should_exit, status, signal;
} *qsym_state;

/* Whether calls of the library are the program's, which qsym_world.h may answer. */
static int qsym_is_answering;

QSYM_HELPER __attribute__((noreturn, format(printf, 2, 3))) void qsym_fail(int line, const char *format, ...)
{
	va_list arguments;

	qsym_is_answering = 0;
	fprintf(stderr, line ? "%s, line %d: " : "%s: ", qsym_state ? qsym_state->name : "reproducer", line);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	if (qsym_state)
		qsym_state->has_failed = 1;
	fflush(NULL);
	_exit(1);
}

/* Inputs. These use loops, since the program under test may define memcpy or strcmp itself. */

static struct qsym_input {
	struct qsym_input *next;
	const char *name;
	size_t size;
	void *bytes;
} *volatile qsym_kept, *qsym_provided, **qsym_provided_end = &qsym_provided;

QSYM_HELPER void qsym_put(void *to, const unsigned char *bytes, size_t count)
{
	for (size_t at = 0; at < count; at++)
		((volatile unsigned char *)to)[at] = bytes[at];
}

QSYM_HELPER void *qsym_zeros(size_t size)
{
	int was_answering = qsym_is_answering;
	void *block = (qsym_is_answering = 0, calloc(size, 1));

	qsym_is_answering = was_answering;
	if (!block && size)
		qsym_fail(0, "out of memory");
	return block;
}

/* So that a leak checker blames only what the program itself loses. */
QSYM_HELPER unsigned char *qsym_keep(uintptr_t pointer)
{
	struct qsym_input *link = qsym_zeros(sizeof *link);

	link->next = qsym_kept;
	qsym_kept = link;
	return link->bytes = (void *)pointer;
}

QSYM_HELPER unsigned char *qsym_object(size_t size, const unsigned char *bytes, size_t count)
{
	unsigned char *object = qsym_keep((uintptr_t)qsym_zeros(size));

	qsym_put(object, bytes, count);
	return object;
}

QSYM_HELPER void qsym_provide(const char *name, size_t size, const unsigned char *bytes, size_t count)
{
	struct qsym_input *input = qsym_zeros(sizeof *input);

	*input = (struct qsym_input){NULL, name, size, qsym_object(size, bytes, count)};
	*qsym_provided_end = input;
	qsym_provided_end = &input->next;
}

QSYM_HELPER void qsym_stdin(size_t size, const unsigned char *bytes, size_t count)
{
	FILE *file = tmpfile();

	if (!file || fwrite(bytes, 1, count, file) != count || fflush(file) || ftruncate(fileno(file), (off_t)size) ||
	    dup2(fileno(file), 0) < 0 || fclose(file) || lseek(0, 0, SEEK_SET) < 0)
		qsym_fail(0, "cannot make standard input");
}

typedef uintptr_t qsym_word __attribute__((aligned(1), may_alias));

/* A heap block of exactly `size` bytes, which are zero after the literal's. */
#define OBJECT(size, literal) qsym_object(size, QSYM_BYTES(literal))
#define STRUCT(size) ((void *)OBJECT(size, ""))
#define UNSET_OBJECT(size) KEEP(malloc(size))
#define KEEP(pointer) qsym_keep((uintptr_t)(pointer))
#define PUT_VALUE(at, value) qsym_put(at, (const unsigned char *)&(value), sizeof(value))
#define PUT(at, literal) qsym_put(at, QSYM_BYTES(literal))
#define POINTER_AT(at) (*(qsym_word *)(at))
#define PUT_POINTER(at, pointer) (POINTER_AT(at) = (uintptr_t)(pointer))
#define FLOAT(bits) ((union { uint32_t from; float to; }){bits}.to)
#define DOUBLE(bits) ((union { uint64_t from; double to; }){bits}.to)
/* The value of an input that the harness will ask for. */
#define PROVIDE(name, size, literal) qsym_provide(name, size, QSYM_BYTES(literal))
#define STDIN(size, literal) qsym_stdin(size, QSYM_BYTES(literal))

/* A function that is an input. Its type is only the IL's, which clang's sanitizer would object to. */
#ifdef __clang__
#define CALLBACK static __attribute__((unused, no_sanitize("function")))
#else
#define CALLBACK QSYM_HELPER
#endif
#define UNUSED __attribute__((unused))

#define INITIALIZE_FUZZER() do { \
	extern int LLVMFuzzerInitialize(int *, char ***); \
	static char name[] = "program", *words[] = {name, NULL}, **argv = words; \
	static int argc = 1; \
	LLVMFuzzerInitialize(&argc, &argv); \
} while (0)

/* Expectations */

QSYM_HELPER void qsym_expect_int(int line, uint64_t found, uint64_t wanted, int bits)
{
	int spare = 64 - (bits == 32 ? RESULT_BITS : bits);
	int may_be_narrow = bits == 32 && (uint8_t)found == (uint8_t)wanted;

	if ((found ^ wanted) << spare)
		qsym_fail(line, "the result is %lld, not %lld%s", (long long)(found << spare) >> spare,
		          (long long)(wanted << spare) >> spare,
		          may_be_narrow ? "; if it is a char or a short, compile with -DRESULT_BITS=8 or 16" : "");
}

/* Any NaN equals any other, and the two zeros differ. */
QSYM_HELPER void qsym_expect_float(int line, double found, double wanted)
{
	union { double from; uint64_t to; } found_bits = {found}, wanted_bits = {wanted};

	if (found_bits.to != wanted_bits.to && (found == found || wanted == wanted))
		qsym_fail(line, "the result is %.17g, not %.17g", found, wanted);
}

QSYM_HELPER void qsym_expect_bytes(int line, const char *place, const void *at, const unsigned char *bytes, size_t count)
{
	const unsigned char *found = at;

	for (size_t offset = 0; offset < count; offset++)
		if (found[offset] != bytes[offset])
			qsym_fail(line, "byte %zu from %s is 0x%02x, not 0x%02x", offset, place, found[offset], bytes[offset]);
}

#define EXPECT_INT(result, wanted) \
	qsym_expect_int(__LINE__, (uint64_t)(result), (uint64_t)(wanted), (int)(8 * sizeof(result)))
#define EXPECT_FLOAT(result, wanted) qsym_expect_float(__LINE__, result, wanted)
#define EXPECT_BYTES(at, literal) qsym_expect_bytes(__LINE__, #at, at, QSYM_BYTES(literal))
#define EXPECT_POINTER(found, wanted) \
	((uintptr_t)(found) == (uintptr_t)(wanted) ? (void)0 : qsym_fail(__LINE__, "%s is not %s", #found, #wanted))
#define EXPECT_NOT_NULL(found) \
	(qsym_keep((uintptr_t)(found)) ? (void)0 : qsym_fail(__LINE__, "%s is null", #found))
/* Declares `name` as the start of an object of the program's own, which `found` points into. */
#define EXPECT_OBJECT(name, found, offset) \
	unsigned char *name __attribute__((unused)) = (EXPECT_NOT_NULL(found), (unsigned char *)(uintptr_t)(found) - (offset))
#define EXPECT_EXIT(wanted) (qsym_state->should_exit = 1, qsym_state->status = (wanted))
#define EXPECT_HALT() (qsym_state->signal = SIGILL)

/* The calls of a harness */

/* A name that is used again is numbered: x, x#2. */
QSYM_HELPER int qsym_is_named(const char *own, const char *name)
{
	while (*name && *name == *own)
		name++, own++;
	return *name == *own;
}

/* Goes by name first, since C compilers evaluate arguments in different orders. */
QSYM_HELPER void qsym_take(void *to, size_t size, const char *name)
{
	struct qsym_input *input = NULL, *first = NULL;

	name = name ? name : "unnamed";
	for (input = qsym_provided; input && !(input->name && qsym_is_named(input->name, name)); input = input->next)
		if (input->name && !first)
			first = input;
	input = input ? input : first;
	if (!input || input->size != size)
		qsym_fail(0, "the program asks for %zu bytes named `%s`, which it did not before", size, name);
	input->name = NULL;
	qsym_put(to, input->bytes, size);
}

#define DEFINE_MAKE_SYMBOLIC(name) void name(void *at, size_t size, const char *label) { qsym_take(at, size, label); }
#define DEFINE_MAKE_SYMBOLIC_ARRAY(name) \
	void name(void *at, size_t count, size_t size, const char *label) { qsym_take(at, count * size, label); }
#define DEFINE_VALUE(name, type) type name(void) { type value; qsym_take(&value, sizeof value, #name); return value; }
#define DEFINE_BOOL(name) int name(void) { uint8_t value; qsym_take(&value, 1, #name); return value & 1; }
#define DEFINE_INT(name) int name(const char *label) { int value; qsym_take(&value, sizeof value, label); return value; }
#define DEFINE_RANGE(name) \
	int name(int value, int end, const char *label) { if (value != end - 1) qsym_take(&value, sizeof value, label); return value; }
#define DEFINE_ASSUME(name, type) void name(type holds) { if (!holds) qsym_fail(0, "an assumption does not hold"); }
#define DEFINE_ASSERT(name, type) void name(type holds) { if (!holds) fputs(#name " fails\n", stderr), abort(); }
#define DEFINE_ABORT(name) void name(void) { fputs(#name " is called\n", stderr); abort(); }
#define DEFINE_NOTHING(name) void name(void) {}

/* Running */

struct qsym_test {
	const char *name;
	void (*run)(void);
};

#define TEST(name) {#name, name}

QSYM_HELPER void qsym_start(void (*run)(void))
{
	if (!freopen("/dev/null", "r", stdin))
		qsym_fail(0, "cannot empty standard input");
	run();
}

/* Each test has a process of its own, so that it starts with fresh globals and may exit or crash. */
QSYM_HELPER int qsym_passes(const struct qsym_test *test)
{
	struct qsym_state *state = qsym_state;
	pid_t child;
	int status;

	*state = (struct qsym_state){.name = test->name};
	fflush(NULL);
	if ((child = fork()) == 0) {
		alarm(TEST_SECONDS);
		qsym_start(test->run);
		state->has_returned = 1;
		exit(0);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		qsym_fail(0, "cannot run a process");
	if (state->has_failed)
		return 0;
	if (WIFSIGNALED(status) && WTERMSIG(status) != state->signal)
		fprintf(stderr, "%s: killed by signal %d\n", test->name, WTERMSIG(status));
	else if (state->has_returned && (state->should_exit || state->signal))
		fprintf(stderr, "%s: the function returned\n", test->name);
	else if (WIFEXITED(status) && (WEXITSTATUS(status) != state->status || state->has_returned == state->should_exit))
		fprintf(stderr, "%s: exited with status %d\n", test->name, WEXITSTATUS(status));
	else
		return 1;
	return 0;
}

/* QSYM_TEST in the environment names the one test to run. */
QSYM_HELPER int qsym_run(const struct qsym_test *tests)
{
	const char *only = getenv("QSYM_TEST");
	void *shared = mmap(NULL, sizeof *qsym_state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int count = 0, passed = 0;

	if (shared == MAP_FAILED)
		qsym_fail(0, "out of memory");
	for (qsym_state = shared; tests->name; tests++)
		if (!only || qsym_is_named(tests->name, only))
			count++, passed += qsym_passes(tests);
	printf("%d of %d tests passed\n", passed, count);
	return passed < count || (only && !count);
}

QSYM_HELPER int qsym_reproduce(void (*run)(void))
{
	qsym_start(run);
	fputs("the call returned\n", stderr);
	return 0;
}

/* Branches on a result, so that valgrind sees whether it is defined. */
#define USE(result) (void)(qsym_keep((uintptr_t)(result)) && fflush(stdout))
#define USE_FLOAT(result) (void)((result) == 0 && fflush(stdout))
#define USE_AGGREGATE(result) qsym_object(sizeof(result), (const unsigned char *)&(result), sizeof(result))

#define MAIN(status) int main(void) { return status; }
/* For a program that has a `main` of its own. */
#define BEFORE_MAIN(status) __attribute__((constructor)) static void qsym_before_main(void) { exit(status); }

#ifdef QSYM_REPRODUCER
const char *__asan_default_options(void) { return "detect_stack_use_after_return=1"; }
const char *__tsan_default_options(void) { return "halt_on_error=1"; }
const char *__ubsan_default_options(void) { return "halt_on_error=1"; }
#endif
