/* Rows for tests that need no more of the scheduler. A failure here fails the test. */
#ifndef XSCHED_TESTS_SCHEDULED_H
#define XSCHED_TESTS_SCHEDULED_H

#include "common/schedule/schedule.h"

/* The caller releases the table, which has not been verified. */
struct row_table *scheduled_rows(const struct phase *phase, struct schedule_options options,
                                 const struct runner *runner);

#endif
