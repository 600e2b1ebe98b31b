#include "common/report/totals.h"

#include <inttypes.h>

#include "common/base/util.h"
#include "common/machine/memory.h"

void totals_add(struct phase_totals *totals, const struct phase_figures *figures)
{
    const struct solution *solution = &figures->solution;
    totals->phases++;
    totals->transfers += figures->transfers;
    totals->horizon += solution->horizon;
    totals->lower_bound += solution->plan.lower_bound;
    totals->row_words += solution->row_words;
    totals->estimated_row_words += figures->estimated_row_words;
    totals->codegen_ns += figures->codegen_median_ns;
    totals->row_bytes = max_u32(totals->row_bytes, solution->maximum_row_words * WORD_BYTES);
    totals->estimated_row_bytes =
        max_u32(totals->estimated_row_bytes, figures->estimated_row_bytes);
}

struct phase_totals totals_of(const struct job_outcome *outcome)
{
    struct phase_totals totals = {0};
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++)
        totals_add(&totals, &outcome->phases[i].figures);
    return totals;
}

bool tables_fit(const struct job_figures *figures, uint64_t budget, struct error *notice)
{
    return figures->patched_table_bytes <= budget ||
           error_set(notice, ERROR_LIMIT,
                     "warning: tile %" PRIu64 " needs %" PRIu64 " bytes for its rows and patch "
                     "values, more than %" PRIu64 " KiB; try --max-table-bytes %" PRIu64,
                     figures->fullest_tile, figures->patched_table_bytes, budget >> 10, budget);
}
