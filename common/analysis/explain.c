#include "common/analysis/explain.h"

#include <stdlib.h>

static uint64_t cost_of(const struct job_outcome *outcome, const uint32_t *repeats, uint32_t index)
{
    return (uint64_t)repeats[index] * outcome->phases[index].figures.solution.horizon;
}

static bool add_costly(const struct job_outcome *outcome, const uint32_t *first_equals,
                       uint32_t index, uint32_t repeats, struct explanation *explanation,
                       struct error *error)
{
    const struct solution *solution = &outcome->phases[index].figures.solution;
    struct costly_phase *costly = &explanation->costly[explanation->costly_count++];
    *costly = (struct costly_phase){.ids = calloc(repeats, sizeof *costly->ids),
                                    .index = index,
                                    .cycles = solution->horizon,
                                    .lower_bound = solution->plan.lower_bound};
    if (!costly->ids)
        return error_no_memory(error);
    for (uint32_t i = index; i < outcome->figures.phase_count; i++)
        if (first_equals[i] == index)
            costly->ids[costly->count++] = outcome->phases[i].figures.id;
    return bottleneck_find(&outcome->phases[index], &costly->bottleneck, error);
}

static bool find_costly(const struct job_outcome *outcome, const uint32_t *first_equals,
                        struct explanation *explanation, struct error *error)
{
    uint32_t count = outcome->figures.phase_count, *repeats = calloc(count + 1, sizeof *repeats);
    if (!repeats)
        return error_no_memory(error);
    for (uint32_t i = 0; i < count; i++)
        repeats[first_equals[i]]++;
    bool ok = true;
    while (ok && count && explanation->costly_count < EXPLAINED_PHASES) {
        uint32_t costliest = 0;
        for (uint32_t i = 1; i < count; i++)
            if (cost_of(outcome, repeats, i) > cost_of(outcome, repeats, costliest))
                costliest = i;
        if (!cost_of(outcome, repeats, costliest))
            break;
        ok = add_costly(outcome, first_equals, costliest, repeats[costliest], explanation, error);
        repeats[costliest] = 0;
    }
    free(repeats);
    return ok;
}

bool explain_outcome(const struct job_outcome *outcome, struct explanation *explanation,
                     struct error *error)
{
    *explanation = (struct explanation){.cycles = outcome_cycles(outcome),
                                        .phase_count = outcome->figures.phase_count};
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++)
        explanation->lower_bound += outcome->phases[i].figures.solution.plan.lower_bound;
    struct program program;
    if (!program_of_outcome(outcome, &program, error))
        return false;
    uint32_t *first_equals = program_first_equals(&program, error);
    bool ok = first_equals && find_costly(outcome, first_equals, explanation, error);
    free(first_equals);
    program_clear(&program);
    return ok;
}

void explanation_clear(struct explanation *explanation)
{
    for (uint32_t i = 0; i < explanation->costly_count; i++)
        free(explanation->costly[i].ids);
    *explanation = (struct explanation){0};
}
