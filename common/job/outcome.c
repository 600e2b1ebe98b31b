#include "common/job/outcome.h"

#include <stdlib.h>

#include "common/table/footprint.h"

void job_outcome_free(struct job_outcome *outcome)
{
    if (!outcome)
        return;
    for (uint32_t i = 0; outcome->phases && i < outcome->figures.phase_count; i++) {
        table_release(outcome->phases[i].table);
        phase_release(outcome->phases[i].phase);
        phase_release(outcome->phases[i].selected);
    }
    free(outcome->phases);
    free(outcome->events);
    free(outcome);
}

struct job_outcome *job_outcome_create(struct job_figures figures)
{
    struct job_outcome *outcome = calloc(1, sizeof *outcome);
    if (!outcome)
        return NULL;
    outcome->figures = figures;
    outcome->phases = calloc(figures.phase_count + (size_t)1, sizeof *outcome->phases);
    if (!outcome->phases) {
        free(outcome);
        return NULL;
    }
    return outcome;
}

void job_figures_take_tables(struct job_figures *figures, const struct footprint_sum *sum)
{
    uint32_t tile = footprint_sum_fullest_tile(sum);
    struct table_bytes fullest = footprint_sum_tile(sum, tile);
    figures->table_bytes = footprint_sum_result(sum).shared;
    figures->fullest_tile = tile;
    figures->patched_table_bytes = fullest.shared + fullest.patches;
}

const char *stage_name(enum stage stage)
{
    static const char *const names[STAGE_COUNT] = {"read",   "look up", "schedule",
                                                   "encode", "verify",  "store"};
    return stage < STAGE_COUNT ? names[stage] : "unknown";
}
