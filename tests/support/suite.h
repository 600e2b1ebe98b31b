/* The main function of a Check suite. */
#ifndef XSCHED_TESTS_SUITE_H
#define XSCHED_TESTS_SUITE_H

#include <check.h>
#include <stddef.h>

/* Both return the exit status. run_tests sets a deadline that only a hang can miss. */
int run_suite(Suite *suite);
int run_tests(const char *name, const TTest *const *tests, size_t count);

/* int main(void) { return RUN_TESTS("name", first_test, second_test); } */
#define RUN_TESTS(name, ...)                             \
    run_tests(name, (const TTest *const[]){__VA_ARGS__}, \
              sizeof((const TTest *const[]){__VA_ARGS__}) / sizeof(const TTest *))

void assert_contains(const char *text, const char *part);

#endif
