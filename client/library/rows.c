/* An outcome in the public header's terms. The tables' own arrays are lent, not copied. */
#include "client/library/internal.h"

#include <stdlib.h>

#include "common/inspect/activities.h"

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

bool rows_publish(xsched_job *job)
{
    for (size_t i = 0; i < job->phase_count; i++) {
        struct library_phase *own = &job->phases[i];
        const struct phase_result *result = &job->outcome->phases[i];
        if (i >= job->outcome->figures.phase_count || !result->table)
            return error_set(&job->error, ERROR_INTERNAL, "phase %u: no rows came back", own->id);
        own->rows = public_rows(result, own->phase);
        if (job->activities && !add_activities(&own->rows, own->phase, result->table, &job->error))
            return false;
        phase_release(own->phase);
        own->phase = NULL;
    }
    return true;
}

void rows_clear(xsched_rows *rows)
{
    free((void *)rows->activity_starts);
    free((void *)rows->activities);
}
