/* The report of a job for a person: a table of at most 80 columns and about a screenful. */
#ifndef XSCHED_REPORT_TERMINAL_H
#define XSCHED_REPORT_TERMINAL_H

#include <stdio.h>

#include "common/job/outcome.h"
#include "common/report/request.h"

/* Leaves the last line open. */
void terminal_write(FILE *out, const struct report_request *request,
                    const struct job_outcome *outcome);

#endif
