/* Figures over several phases. A Repeat phase counts once, whatever its iterations. */
#ifndef XSCHED_REPORT_TOTALS_H
#define XSCHED_REPORT_TOTALS_H

#include "common/job/outcome.h"

enum { DEFAULT_TABLE_BUDGET = 80 << 10 }; /* about what a tile can spare for a model's rows */

struct phase_totals {
    uint64_t phases, transfers;
    uint64_t horizon, lower_bound;
    uint64_t row_words, estimated_row_words;
    uint64_t codegen_ns;                     /* of the medians */
    uint32_t row_bytes, estimated_row_bytes; /* of the largest row */
};

void totals_add(struct phase_totals *totals, const struct phase_figures *figures);
struct phase_totals totals_of(const struct job_outcome *outcome);

static inline uint64_t table_budget(uint64_t max_table_bytes /* 0 if not given */)
{
    return max_table_bytes ? max_table_bytes : DEFAULT_TABLE_BUDGET;
}

/* False if a tile's rows and patch values pass the budget; `notice` then says so in a line. */
bool tables_fit(const struct job_figures *figures, uint64_t budget, struct error *notice);

#endif
