/* The report of a job as lines or JSON. Scripts parse it: keys keep their order and meaning. */
#ifndef XSCHED_REPORT_LINES_H
#define XSCHED_REPORT_LINES_H

#include <stdio.h>

#include "common/job/outcome.h"
#include "common/report/request.h"

/* In any format. `out` is stdout or stderr. It is false unless all of the report was written. */
bool report_write(FILE *out, const struct report_request *request,
                  const struct job_outcome *outcome, struct error *error);

#endif
