/* An outcome in the public header's terms. The tables' own arrays are lent, not copied. */
#include "client/library/internal.h"

#include <stdlib.h>

#include "common/inspect/activities.h"
#include "common/table/footprint.h"

static xsched_activity public_activity(const struct activity *activity)
{
    static const uint32_t kinds[] = {[ACTIVITY_SEND] = XSCHED_SEND,
                                     [ACTIVITY_RECEIVE] = XSCHED_RECEIVE,
                                     [ACTIVITY_PARTNER_BUSY] = XSCHED_PARTNER_BUSY};
    return (xsched_activity){.transfer = activity->transfer,
                             .kind = kinds[activity->kind],
                             .start_cycle = activity->start_cycle,
                             .end_cycle = activity->end_cycle,
                             .memory_end_cycle = activity->memory_end_cycle,
                             .address = activity->address,
                             .words = activity->words};
}

static bool add_activities(xsched_rows *rows, const struct phase *phase,
                           const struct row_table *table, struct error *error)
{
    struct activities *activities = activities_create(phase, table, error);
    if (!activities)
        return false;
    size_t count = activities->starts[rows->tile_count];
    uint32_t *starts = calloc(rows->tile_count + (size_t)1, sizeof *starts);
    xsched_activity *list = calloc(count + 1, sizeof *list);
    for (uint32_t tile = 0; starts && tile <= rows->tile_count; tile++)
        starts[tile] = activities->starts[tile];
    for (size_t i = 0; list && i < count; i++)
        list[i] = public_activity(&activities->list[i]);
    activities_free(activities);
    rows->activity_starts = starts;
    rows->activities = list;
    return (starts && list) || error_no_memory(error);
}

static xsched_rows public_rows(const struct phase_result *result, const struct phase *phase)
{
    const struct row_table *table = result->table;
    return (xsched_rows){.phase = result->figures.id,
                         .tile_count = table->tile_count,
                         .iterations = phase->iterations,
                         .event_cycles = table->horizon,
                         .lower_bound_cycles = result->figures.solution.plan.lower_bound,
                         .reused = result->figures.reuse != REUSE_NONE,
                         .fingerprint = result->figures.solution.table.low,
                         .tile_event_cycles = table->tile_cycles,
                         .incoming_bases = table->incoming_bases,
                         .row_starts = table->row_starts,
                         .words = table->words,
                         .patch_starts = table->patch_starts,
                         .patch_offsets = table->patch_offsets,
                         .patch_values = table->patch_values};
}

static xsched_cost public_cost(const struct phase_figures *figures, bool estimated)
{
    const struct solution *solution = &figures->solution;
    return (xsched_cost){.phase = figures->id,
                         .event_cycles = solution->horizon,
                         .lower_bound_cycles = solution->plan.lower_bound,
                         .row_words =
                             estimated ? figures->estimated_row_words : solution->row_words};
}

static bool publish_phase(xsched_job *job, size_t index, const struct program_phase *given)
{
    const struct phase_result *result = &job->outcome->phases[index];
    struct library_result *own = &job->results[index];
    own->cost = public_cost(&result->figures, job->options.cost_only);
    if (job->options.cost_only)
        return true;
    if (!result->table)
        return error_set(&job->error, ERROR_INTERNAL, "phase %u: no rows came back", given->id);
    own->rows = public_rows(result, given->phase);
    return !job->activities || add_activities(&own->rows, given->phase, result->table, &job->error);
}

bool rows_publish(xsched_job *job, const struct program *program)
{
    if (job->outcome->figures.phase_count != job->phase_count)
        return error_set(&job->error, ERROR_INTERNAL, "%u of %zu phases came back",
                         job->outcome->figures.phase_count, job->phase_count);
    job->results = calloc(job->phase_count + 1, sizeof *job->results);
    if (!job->results)
        return error_no_memory(&job->error);
    for (size_t i = 0; i < job->phase_count; i++)
        if (!publish_phase(job, i, &program->phases[i]))
            return false;
    return true;
}

void rows_clear(xsched_job *job)
{
    for (size_t i = 0; job->results && i < job->phase_count; i++) {
        free((void *)job->results[i].rows.activity_starts);
        free((void *)job->results[i].rows.activities);
    }
    free(job->results);
}

static bool has_rows(const xsched_job *job)
{
    return has_succeeded(job) && !job->options.cost_only;
}

const xsched_rows *xsched_job_rows(const xsched_job *job, size_t index)
{
    return has_rows(job) && index < job->phase_count ? &job->results[index].rows : NULL;
}

const xsched_cost *xsched_job_cost(const xsched_job *job, size_t index)
{
    return has_succeeded(job) && index < job->phase_count ? &job->results[index].cost : NULL;
}

static bool add_table(struct footprint_sum *sum, const struct row_table *table, struct error *error)
{
    struct footprint *footprint = footprint_measure(table, error);
    bool added = footprint && footprint_sum_add(sum, footprint, error);
    free(footprint);
    return added;
}

xsched_status xsched_job_table_bytes(const xsched_job *job, xsched_table_bytes *tiles)
{
    if (!has_rows(job) || !tiles)
        return XSCHED_INVALID;
    struct error error;
    struct footprint_sum *sum = footprint_sum_create(&error);
    bool summed = sum != NULL;
    for (size_t i = 0; summed && i < job->phase_count; i++)
        summed = add_table(sum, job->outcome->phases[i].table, &error);
    for (uint32_t tile = 0; summed && tile < job->builder.tile_count; tile++) {
        struct table_bytes bytes = footprint_sum_tile(sum, tile);
        tiles[tile] = (xsched_table_bytes){.rows = bytes.shared, .patches = bytes.patches};
    }
    footprint_sum_free(sum);
    return summed ? XSCHED_OK : XSCHED_NO_MEMORY;
}
