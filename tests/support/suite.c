#include "tests/support/suite.h"

#include <stdlib.h>
#include <string.h>

enum { DEADLINE_SECONDS = 600 };

int run_suite(Suite *suite)
{
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_tests(const char *name, const TTest *const *tests, size_t count)
{
    Suite *suite = suite_create(name);
    for (size_t i = 0; i < count; i++) {
        TCase *one = tcase_create(tests[i]->name);
        tcase_set_timeout(one, DEADLINE_SECONDS);
        tcase_add_test(one, tests[i]);
        suite_add_tcase(suite, one);
    }
    return run_suite(suite);
}

void assert_contains(const char *text, const char *part)
{
    ck_assert_msg(strstr(text, part), "\"%s\" does not contain \"%s\"", text, part);
}
