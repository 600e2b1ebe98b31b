/* The figures that the HTML report shows at once. Keys are the text report's, where it has them. */
#ifndef XSCHED_CLIENT_REPORT_REPORT_OVERVIEW_H
#define XSCHED_CLIENT_REPORT_REPORT_OVERVIEW_H

#include <jansson.h>

#include "common/job/outcome.h"

/* Its list "phases" is empty. */
json_t *report_overview(const char *snapshot_name, const char *rows_name,
                        const struct job_outcome *outcome, struct error *error);

/* An entry for that list. `block` names the phase's columns. */
json_t *report_phase_overview(const struct phase_result *result, const char *block,
                              struct error *error);

#endif
