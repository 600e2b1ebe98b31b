/* The HTML report: the page in client/report/, with a job's schedules packed into it. */
#ifndef XSCHED_CLIENT_REPORT_REPORT_PAGE_H
#define XSCHED_CLIENT_REPORT_REPORT_PAGE_H

#include <stdio.h>

#include "common/job/outcome.h"

/*
 * The outcome must have its tables and phases. `rows_name` is NULL if they were scheduled here.
 * The caller checks the stream for write errors.
 */
bool report_page_write(FILE *out, const char *snapshot_name, const char *rows_name,
                       const struct job_outcome *outcome, struct error *error);

#endif
