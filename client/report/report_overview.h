/* The figures that the HTML report shows at once. Keys are the text report's, where it has them. */
#ifndef XSCHED_CLIENT_REPORT_REPORT_OVERVIEW_H
#define XSCHED_CLIENT_REPORT_REPORT_OVERVIEW_H

#include <jansson.h>

#include "client/report/report_page.h"
#include "common/table/footprint.h"

/* Its list "phases" is empty. `sum` is of all the tables. */
json_t *report_overview(const struct page_request *request, const struct footprint_sum *sum,
                        uint32_t tile_count, struct error *error);

/* An entry for that list. `block` names the phase's columns. */
json_t *report_phase_overview(const struct phase_result *result, const char *block,
                              struct error *error);

#endif
