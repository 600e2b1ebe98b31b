/* The report's figures, by name. */
#include "client/library/internal.h"

#include <assert.h>
#include <string.h>

#include "common/base/util.h"
#include "common/job/figures.h"

/* The whole job's figures that add up one of each phase. */
static const struct figure_sum {
    const char *name, *part;
} sums[] = {
    {"totalHorizonCycles", "horizonCycles"},
    {"totalLowerBoundCycles", "lowerBoundCycles"},
    {"totalRowWords", "rowWords"},
    {"totalEstimatedRowWords", "estimatedRowWords"},
};

/* The figures of one phase, or of the whole job. */
struct figure_scope {
    const struct figure *table;
    const void *record;
    enum job_goal goal;
};

static bool find_scope(const xsched_job *job, size_t index, struct figure_scope *scope)
{
    if (!has_succeeded(job))
        return false;
    enum job_goal goal = job_options_goal(&job->options);
    if (index == XSCHED_WHOLE_JOB)
        *scope = (struct figure_scope){job_figure_table, &job->outcome->figures, goal};
    else if (index < job->phase_count)
        *scope =
            (struct figure_scope){phase_figure_table, &job->outcome->phases[index].figures, goal};
    else
        return false;
    return true;
}

static bool is_known(const struct figure *figure, const struct figure_scope *scope)
{
    return figure && figure->name && (figure->goals & scope->goal);
}

static xsched_figure public_figure(enum figure_form form, struct figure_value value)
{
    switch (form) {
    case FIGURE_NUMBER:
        return (xsched_figure){.kind = XSCHED_FIGURE_COUNT, .number = (double)value.number};
    case FIGURE_BOOLEAN:
        return (xsched_figure){.kind = XSCHED_FIGURE_BOOLEAN, .number = (double)value.number};
    case FIGURE_NANOSECONDS:
        return (xsched_figure){.kind = XSCHED_FIGURE_MILLISECONDS,
                               .number = (double)value.number / 1e6};
    case FIGURE_TEXT:
        break;
    }
    xsched_figure figure = {.kind = XSCHED_FIGURE_TEXT};
    static_assert(sizeof value.text <= sizeof figure.text, "every text fits");
    memcpy(figure.text, value.text, sizeof value.text);
    return figure;
}

static const struct figure *part_of(const struct figure_sum *sum)
{
    return figure_find(phase_figure_table, sum->part);
}

static xsched_figure sum_figure(const xsched_job *job, const struct figure_scope *scope,
                                const char *name)
{
    for (const struct figure_sum *sum = sums; sum < sums + COUNT_OF(sums); sum++) {
        const struct figure *part = part_of(sum);
        if (strcmp(sum->name, name) != 0 || !is_known(part, scope))
            continue;
        struct figure_value total = {0};
        for (size_t i = 0; i < job->phase_count; i++)
            total.number += figure_value(part, &job->outcome->phases[i].figures).number;
        return public_figure(FIGURE_NUMBER, total);
    }
    return (xsched_figure){.kind = XSCHED_FIGURE_NONE};
}

xsched_figure xsched_job_figure(const xsched_job *job, size_t index, const char *name)
{
    struct figure_scope scope;
    if (!name || !find_scope(job, index, &scope))
        return (xsched_figure){.kind = XSCHED_FIGURE_NONE};
    const struct figure *figure = figure_find(scope.table, name);
    if (!figure && index == XSCHED_WHOLE_JOB)
        return sum_figure(job, &scope, name);
    if (!is_known(figure, &scope))
        return (xsched_figure){.kind = XSCHED_FIGURE_NONE};
    return public_figure(figure->form, figure_value(figure, scope.record));
}

const char *xsched_job_figure_name(const xsched_job *job, size_t index, size_t n)
{
    struct figure_scope scope;
    if (!find_scope(job, index, &scope))
        return NULL;
    for (const struct figure *figure = scope.table; figure->goals; figure++)
        if (is_known(figure, &scope) && n-- == 0)
            return figure->name;
    for (size_t i = 0; index == XSCHED_WHOLE_JOB && i < COUNT_OF(sums); i++)
        if (is_known(part_of(&sums[i]), &scope) && n-- == 0)
            return sums[i].name;
    return NULL;
}
