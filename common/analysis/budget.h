/* The fewest cycles at which the rows of all of a program's phases fit in each tile. */
#ifndef XSCHED_ANALYSIS_BUDGET_H
#define XSCHED_ANALYSIS_BUDGET_H

#include "common/analysis/program.h"

/* Sets what an outcome must hold for budget_fit(). It refuses a job that makes no rows. */
bool budget_prepare(struct job_options *options, struct error *error);

/*
 * `outcome` came from these options, once prepared. Its phases may get other results.
 * An ERROR_LIMIT names a tile that cannot fit, and the least budget that would do.
 */
bool budget_fit(const struct job_service *service, const struct job_options *options,
                uint64_t max_table_bytes, struct job_outcome *outcome, struct error *error);

#endif
