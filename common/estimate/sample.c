#include "common/estimate/sample.h"

#include "common/base/debug.h"
#include "common/machine/geometry.h"
#include "common/snapshot/builder.h"
#include "common/snapshot/scratch.h"

enum { WORTHWHILE_PERCENT = 75 }; /* a sample with more of the destinations is not made */

struct sampling {
    const struct survey *survey;
    uint32_t share;
    struct phase_builder builder;
};

/* By pattern, and within one the worst placed first. */
static int compare_components(const void *a, const void *b, void *components)
{
    const struct component_summary *all = components;
    const struct component_summary *left = &all[*(const uint32_t *)a];
    const struct component_summary *right = &all[*(const uint32_t *)b];
    if (left->pattern != right->pattern)
        return left->pattern < right->pattern ? -1 : 1;
    if (left->latency != right->latency)
        return right->latency - left->latency;
    if (left->total_latency != right->total_latency)
        return left->total_latency > right->total_latency ? -1 : 1;
    return left < right ? -1 : 1;
}

static bool *choose_components(struct work *work, const struct survey *survey, uint32_t share)
{
    const struct component_summary *components = survey->components;
    uint32_t count = survey->component_count, busiest = 0;
    uint32_t *order = NEW(work, uint32_t, count);
    for (uint32_t c = 0; c < count; c++) {
        order[c] = c;
        if (components[c].bound > components[busiest].bound)
            busiest = c;
    }
    qsort_r(order, count, sizeof *order, compare_components, survey->components);

    bool *chosen = ZEROED(work, bool, count);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && components[order[end]].pattern == components[order[first]].pattern)
            end++;
        for (uint32_t i = first; i <= first + (end - first - 1) / share; i++)
            chosen[order[i]] = true;
    }
    chosen[busiest] = true;
    return chosen;
}

static void take_sample(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct sampling *sampling = argument;
    const struct survey *survey = sampling->survey;
    const struct phase *phase = survey->shape->phase;
    if (survey->component_count < 2)
        return;
    const bool *chosen = choose_components(work, survey, sampling->share);
    LIST(uint32_t) transfers = {0};
    uint64_t destinations = 0;
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        if (chosen[survey->component_of[phase->transfers[i].source]]) {
            *APPEND(work, transfers) = i;
            destinations += phase->transfers[i].destination_count;
        }
    }
    debug_log("estimate: of %u components, a sample has %u of %u transfers",
              survey->component_count, transfers.count, phase->transfer_count);
    if (100 * destinations > (uint64_t)WORTHWHILE_PERCENT * phase->destination_count)
        return;
    struct destination *room = NEW(work, struct destination, MAX_TILES);
    for (uint32_t i = 0; i < transfers.count; i++) {
        struct transfer_spec spec = phase_transfer_spec(phase, transfers.items[i], room);
        if (!phase_builder_append(&sampling->builder, &spec, work->error))
            work_abandon(work);
    }
}

bool sample_phase(const struct survey *survey, uint32_t share, const struct runner *runner,
                  struct phase **sample, struct error *error)
{
    const struct phase *phase = survey->shape->phase;
    struct sampling sampling = {survey, share, {.tile_count = phase->tile_count}};
    *sample = NULL;
    bool done = work_run(runner, take_sample, &sampling, NULL, error);
    if (!done || sampling.builder.draft.transfer_count == 0) {
        phase_builder_clear(&sampling.builder);
        return done;
    }
    struct phase *made = phase_builder_finish(&sampling.builder, error);
    if (made)
        made->known_independent = phase->known_independent;
    *sample = phase_inherit_scratch(made, phase, error);
    return *sample != NULL;
}
