#include "common/job/figures.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/base/util.h"

static struct figure_value gap(const void *figures)
{
    const struct solution *solution = &((const struct phase_figures *)figures)->solution;
    uint32_t bound = solution->plan.endpoint_bound;
    return (struct figure_value){.number = max_u32(solution->horizon, bound) - bound};
}

static struct figure_value reused(const void *figures)
{
    const struct phase_figures *phase = figures;
    return (struct figure_value){.number = phase->reuse != REUSE_NONE};
}

static struct figure_value fingerprint(const void *figures)
{
    const struct phase_figures *phase = figures;
    struct figure_value value = {.number = phase->solution.table.low};
    snprintf(value.text, sizeof value.text, "%016" PRIx64, value.number);
    return value;
}

enum {
    FOOTPRINT = GOAL_FOOTPRINT | GOAL_ROWS,
    COST = GOAL_COST | GOAL_ROWS,
    ROWS = GOAL_ROWS,
    ALWAYS = FOOTPRINT | COST,
};

#define HELD(goals, form, name, key, member, names) \
    name, form, goals, CHOICE_FIELD(key, RECORD, member, names), NULL
#define COUNT(goals, name, member) HELD(goals, FIGURE_NUMBER, name, name, member, NULL)
#define TIME(goals, stem, member) \
    HELD(goals, FIGURE_NANOSECONDS, stem "Ms", stem "Ns", member, NULL)
#define TEXT(goals, name, member, names) HELD(goals, FIGURE_TEXT, name, name, member, names)
#define UNREPORTED(goals, key, member) HELD(goals, FIGURE_NUMBER, NULL, key, member, NULL)
#define DERIVED(goals, form, name, derive) name, form, goals, {0}, derive

/* Scripts read these by position, so a new one goes last. records.c lists those that are stored. */
#define RECORD struct phase_figures
const struct figure phase_figure_table[] = {
    {UNREPORTED(ALWAYS, "id", id)},
    {UNREPORTED(ALWAYS, "label", label)},
    {UNREPORTED(ROWS, "tableHash", solution.table)},
    {UNREPORTED(ROWS, "costNs", solution.cost_ns)},
    {COUNT(FOOTPRINT, "estimatedMaximumRowBytes", estimated_row_bytes)},
    {TIME(FOOTPRINT, "footprint", footprint_ns)},
    {COUNT(COST, "transfers", transfers)},
    {COUNT(COST, "destinations", destinations)},
    {COUNT(ROWS, "initialHorizonCycles", solution.plan.initial_horizon)},
    {COUNT(COST, "horizonCycles", solution.horizon)},
    {COUNT(ROWS, "endpointLowerBoundCycles", solution.plan.endpoint_bound)},
    {DERIVED(ROWS, FIGURE_NUMBER, "lowerBoundGapCycles", gap)},
    {COUNT(ROWS, "neighborhoodImprovements", solution.plan.improvements)},
    {COUNT(ROWS, "rowWords", solution.row_words)},
    {COUNT(ROWS, "maximumRowWords", solution.maximum_row_words)},
    {COUNT(ROWS, "firstActivitySpanCycles", solution.first_activity_span)},
    {TIME(ROWS, "scheduleCodegenMin", codegen_min_ns)},
    {TIME(ROWS, "scheduleCodegenMedian", codegen_median_ns)},
    {TIME(ROWS, "scheduleCodegenP95", codegen_p95_ns)},
    {TIME(ROWS, "scheduleCodegenMax", codegen_max_ns)},
    {TIME(ROWS, "validationMedian", validation_median_ns)},
    {DERIVED(ROWS, FIGURE_BOOLEAN, "reused", reused)},
    {DERIVED(ROWS, FIGURE_TEXT, "rowFingerprint", fingerprint)},
    {COUNT(COST, "lowerBoundCycles", solution.plan.lower_bound)},
    {TEXT(ROWS, "strategy", solution.plan.strategy, NULL)},
    {TEXT(ROWS, "reuse", reuse, FIELD_NAMES("none", "table", "plan"))},
    {COUNT(ROWS, "patchWords", solution.patch_words)},
    {TEXT(ROWS, "cache", origin, FIELD_NAMES("none", "local", "remote"))},
    {COUNT(ROWS, "repeatIterations", repeat_iterations)},
    {COUNT(GOAL_COST, "estimatedRowWords", estimated_row_words)},
    {0},
};
#undef RECORD

#define RECORD struct job_figures
const struct figure job_figure_table[] = {
    {UNREPORTED(ALWAYS, "tiles", tile_count)},
    {UNREPORTED(ALWAYS, "phases", phase_count)},
    {COUNT(FOOTPRINT, "estimatedMaximumTableBytes", estimated_table_bytes)},
    {COUNT(FOOTPRINT, "unsharedMaximumTableBytes", unshared_table_bytes)},
    {COUNT(ROWS, "maximumTableBytes", table_bytes)},
    {COUNT(ROWS, "patchedTableBytes", patched_table_bytes)},
    {COUNT(ROWS, "fullestTile", fullest_tile)},
    {0},
};

const struct figure *figure_find(const struct figure *table, const char *name)
{
    for (const struct figure *figure = table; figure->goals; figure++)
        if (figure->name && strcmp(figure->name, name) == 0)
            return figure;
    return NULL;
}

struct figure_value figure_value(const struct figure *figure, const void *figures)
{
    if (figure->derive)
        return figure->derive(figures);
    const struct field *field = &figure->field;
    struct figure_value value = {.number = (uint64_t)field_number(field, figures)};
    if (field->names)
        snprintf(value.text, sizeof value.text, "%s", field->names[value.number]);
    else if (field->type == FIELD_TEXT)
        snprintf(value.text, sizeof value.text, "%s", (const char *)field_in(field, figures));
    return value;
}
