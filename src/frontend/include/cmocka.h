/*
 * What the tests that are written for cmocka use of it, so that qsym can run them with no library. A test that fails an
 * assertion ends there, and the next one starts. There are no mock objects.
 */
#ifndef QSYM_CMOCKA_H
#define QSYM_CMOCKA_H

#include <math.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef void (*CMUnitTestFunction)(void **);
typedef int (*CMFixtureFunction)(void **);

struct CMUnitTest {
	const char *name;
	CMUnitTestFunction test_func;
	CMFixtureFunction setup_func, teardown_func;
	void *initial_state;
};

__attribute__((weak)) jmp_buf qsym_cmocka_exit;

static inline void qsym_cmocka_run_test(const struct CMUnitTest *test, void *state)
{
	if (setjmp(qsym_cmocka_exit) || (test->setup_func && test->setup_func(&state)))
		return;
	test->test_func(&state);
	if (test->teardown_func)
		test->teardown_func(&state);
}

static inline int qsym_cmocka_run(const struct CMUnitTest *tests, size_t count, CMFixtureFunction setup, CMFixtureFunction teardown)
{
	void *state = NULL;

	if (setup && setup(&state))
		return 1;
	for (; count; count--, tests++)
		qsym_cmocka_run_test(tests, state ? state : tests->initial_state);
	return teardown ? teardown(&state) : 0;
}

#define cmocka_unit_test_prestate_setup_teardown(test, setup, teardown, state) {#test, test, setup, teardown, state}
#define cmocka_unit_test_setup_teardown(test, setup, teardown) {#test, test, setup, teardown, NULL}
#define cmocka_unit_test_prestate(test, state) {#test, test, NULL, NULL, state}
#define cmocka_unit_test_setup(test, setup) {#test, test, setup, NULL, NULL}
#define cmocka_unit_test_teardown(test, teardown) {#test, test, NULL, teardown, NULL}
#define cmocka_unit_test(test) {#test, test, NULL, NULL, NULL}
#define cmocka_run_group_tests(tests, setup, teardown) qsym_cmocka_run(tests, sizeof(tests) / sizeof *(tests), setup, teardown)
#define cmocka_run_group_tests_name(name, tests, setup, teardown) cmocka_run_group_tests(tests, setup, teardown)
#define cmocka_set_message_output(format) (void)0
#define print_message(...) (void)0
#define print_error(...) (void)0

#define test_malloc malloc
#define test_calloc calloc
#define test_realloc realloc
#define test_free free

#define fail() longjmp(qsym_cmocka_exit, 1)
#define fail_msg(...) fail()
#define skip() fail()
#define assert_true(condition) ((condition) ? (void)0 : fail())
#define assert_false(condition) assert_true(!(condition))
#define assert_null assert_false
#define assert_non_null assert_true
#define assert_return_code(code, error) assert_true((code) >= 0)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_uint_equal assert_int_equal
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_ptr_not_equal(a, b) assert_true((const void *)(a) != (const void *)(b))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_string_not_equal(a, b) assert_true(strcmp(a, b) != 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)
#define assert_memory_not_equal(a, b, size) assert_true(memcmp(a, b, size) != 0)
#define assert_float_equal(a, b, tolerance) assert_true(fabs((a) - (b)) <= (tolerance))
#define assert_double_equal assert_float_equal
#define assert_in_range(value, least, most) assert_true((uintmax_t)(value) - (uintmax_t)(least) <= (uintmax_t)(most) - (uintmax_t)(least))

#endif
