/*
 * What the tests that are written for Check use of it, so that qsym can run them with no library. They run one after
 * another in one process. A test that fails an assertion ends there, and the next one starts.
 */
#ifndef QSYM_CHECK_H
#define QSYM_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define CHECK_MAJOR_VERSION 0
#define CHECK_MINOR_VERSION 15

typedef struct qsym_check_group Suite, TCase, SRunner;
typedef void TTest(int);
typedef void (*SFun)(void);
enum print_output { CK_SILENT, CK_MINIMAL, CK_NORMAL, CK_VERBOSE, CK_ENV };
enum fork_status { CK_FORK_GETENV, CK_FORK, CK_NOFORK };

struct qsym_check_group {
	struct qsym_check_group *first, *last, *next;
	TTest *test;
	int from, to;
	SFun setup, teardown;
};

__attribute__((weak)) jmp_buf qsym_check_exit;

void *calloc(size_t, size_t);

static inline Suite *qsym_check_add(Suite *group, Suite *part)
{
	return *(group->last ? &group->last->next : &group->first) = part, group->last = part, group;
}

static inline Suite *qsym_check_new(void) { return calloc(1, sizeof(Suite)); }

static inline void qsym_check_add_test(TCase *group, TTest *test, int from, int to)
{
	Suite *part = qsym_check_new();

	*part = (Suite){.test = test, .from = from, .to = to};
	qsym_check_add(group, part);
}

static inline void qsym_check_run_test(const TCase *group, TTest *test, int round)
{
	if (setjmp(qsym_check_exit))
		return;
	if (group->setup)
		group->setup();
	test(round);
	if (group->teardown)
		group->teardown();
}

static inline void qsym_check_run(const Suite *group)
{
	for (const Suite *part = group->first; part; part = part->next) {
		for (int round = part->from; round < part->to; round++)
			qsym_check_run_test(group, part->test, round);
		qsym_check_run(part);
	}
}

#define START_TEST(name) static void name(int _i __attribute__((unused)))
#define END_TEST

#define suite_create(name) qsym_check_new()
#define tcase_create(name) qsym_check_new()
#define srunner_create(suite) qsym_check_start(suite)
static inline SRunner *qsym_check_start(Suite *suite) { return suite ? qsym_check_add(qsym_check_new(), suite) : qsym_check_new(); }
#define suite_add_tcase(suite, group) (void)qsym_check_add(suite, group)
#define srunner_add_suite(runner, suite) (void)qsym_check_add(runner, suite)
#define tcase_add_test(group, test) qsym_check_add_test(group, test, 0, 1)
#define tcase_add_loop_test(group, test, from, to) qsym_check_add_test(group, test, from, to)
#define tcase_add_checked_fixture(group, before, after) (void)((group)->setup = (before), (group)->teardown = (after))
#define tcase_add_unchecked_fixture tcase_add_checked_fixture
#define srunner_run_all(runner, output) qsym_check_run(runner)
#define srunner_ntests_failed(runner) 0
#define srunner_free(runner) (void)(runner)

/* A test that is meant to end its process cannot share one. */
#define tcase_add_test_raise_signal(group, test, signal) (void)(test)
#define tcase_add_exit_test(group, test, status) (void)(test)
#define tcase_set_timeout(group, seconds) (void)0
#define srunner_set_fork_status(runner, status) (void)0
#define srunner_set_log(runner, path) (void)0
#define srunner_set_tap(runner, path) (void)0
#define srunner_set_xml(runner, path) (void)0
#define mark_point() (void)0

#define ck_abort() longjmp(qsym_check_exit, 1)
#define ck_abort_msg(...) ck_abort()
#define ck_assert(condition) ((condition) ? (void)0 : ck_abort())
#define ck_assert_msg(condition, ...) ck_assert(condition)
#define fail(...) ck_abort()
#define fail_unless(condition, ...) ck_assert(condition)
#define fail_if(condition, ...) ck_assert(!(condition))
#define ck_assert_int_eq(a, b) ck_assert((intmax_t)(a) == (intmax_t)(b))
#define ck_assert_int_ne(a, b) ck_assert((intmax_t)(a) != (intmax_t)(b))
#define ck_assert_int_lt(a, b) ck_assert((intmax_t)(a) < (intmax_t)(b))
#define ck_assert_int_le(a, b) ck_assert((intmax_t)(a) <= (intmax_t)(b))
#define ck_assert_int_gt(a, b) ck_assert((intmax_t)(a) > (intmax_t)(b))
#define ck_assert_int_ge(a, b) ck_assert((intmax_t)(a) >= (intmax_t)(b))
#define ck_assert_uint_eq(a, b) ck_assert((uintmax_t)(a) == (uintmax_t)(b))
#define ck_assert_uint_ne(a, b) ck_assert((uintmax_t)(a) != (uintmax_t)(b))
#define ck_assert_uint_lt(a, b) ck_assert((uintmax_t)(a) < (uintmax_t)(b))
#define ck_assert_uint_le(a, b) ck_assert((uintmax_t)(a) <= (uintmax_t)(b))
#define ck_assert_uint_gt(a, b) ck_assert((uintmax_t)(a) > (uintmax_t)(b))
#define ck_assert_uint_ge(a, b) ck_assert((uintmax_t)(a) >= (uintmax_t)(b))
#define ck_assert_str_eq(a, b) ck_assert(strcmp(a, b) == 0)
#define ck_assert_str_ne(a, b) ck_assert(strcmp(a, b) != 0)
#define ck_assert_str_lt(a, b) ck_assert(strcmp(a, b) < 0)
#define ck_assert_str_le(a, b) ck_assert(strcmp(a, b) <= 0)
#define ck_assert_str_gt(a, b) ck_assert(strcmp(a, b) > 0)
#define ck_assert_str_ge(a, b) ck_assert(strcmp(a, b) >= 0)
#define ck_assert_mem_eq(a, b, size) ck_assert(memcmp(a, b, size) == 0)
#define ck_assert_mem_ne(a, b, size) ck_assert(memcmp(a, b, size) != 0)
#define ck_assert_mem_lt(a, b, size) ck_assert(memcmp(a, b, size) < 0)
#define ck_assert_mem_le(a, b, size) ck_assert(memcmp(a, b, size) <= 0)
#define ck_assert_mem_gt(a, b, size) ck_assert(memcmp(a, b, size) > 0)
#define ck_assert_mem_ge(a, b, size) ck_assert(memcmp(a, b, size) >= 0)
#define ck_assert_float_eq(a, b) ck_assert((float)(a) == (float)(b))
#define ck_assert_float_ne(a, b) ck_assert((float)(a) != (float)(b))
#define ck_assert_float_lt(a, b) ck_assert((float)(a) < (float)(b))
#define ck_assert_float_le(a, b) ck_assert((float)(a) <= (float)(b))
#define ck_assert_float_gt(a, b) ck_assert((float)(a) > (float)(b))
#define ck_assert_float_ge(a, b) ck_assert((float)(a) >= (float)(b))
#define ck_assert_double_eq(a, b) ck_assert((double)(a) == (double)(b))
#define ck_assert_double_ne(a, b) ck_assert((double)(a) != (double)(b))
#define ck_assert_double_lt(a, b) ck_assert((double)(a) < (double)(b))
#define ck_assert_double_le(a, b) ck_assert((double)(a) <= (double)(b))
#define ck_assert_double_gt(a, b) ck_assert((double)(a) > (double)(b))
#define ck_assert_double_ge(a, b) ck_assert((double)(a) >= (double)(b))
#define ck_assert_ptr_eq(a, b) ck_assert((const void *)(a) == (const void *)(b))
#define ck_assert_ptr_ne(a, b) ck_assert((const void *)(a) != (const void *)(b))
#define ck_assert_ptr_null(pointer) ck_assert(!(pointer))
#define ck_assert_ptr_nonnull(pointer) ck_assert(pointer)
#define ck_assert_float_eq_tol(a, b, tolerance) ck_assert(fabs((a) - (b)) < (tolerance))
#define ck_assert_double_eq_tol ck_assert_float_eq_tol
#define ck_assert_float_nan(value) ck_assert(isnan(value))
#define ck_assert_double_nan ck_assert_float_nan

#endif
