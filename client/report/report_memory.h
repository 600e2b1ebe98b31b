/* What each phase adds to each tile's table, as the columns that the page's memory.js reads. */
#ifndef XSCHED_CLIENT_REPORT_REPORT_MEMORY_H
#define XSCHED_CLIENT_REPORT_REPORT_MEMORY_H

#include "common/job/outcome.h"
#include "common/table/footprint.h"

/* Adds the outcome's tables to `sum`, which starts empty. Release the bytes with free(). */
void *report_memory(struct footprint_sum *sum, const struct job_outcome *outcome, size_t *size,
                    struct error *error);

#endif
