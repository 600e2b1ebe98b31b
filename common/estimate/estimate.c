#include "common/estimate/estimate.h"

#include "common/estimate/sample.h"
#include "common/schedule/problem/variants.h"

enum {
    /* A horizon this near to the bound leaves more effort, or a larger sample, little to change. */
    NEAR_CYCLES = 15,
    NEAR_PER_THOUSAND = 15,

    /* Of the components, one in so many is scheduled: at first, and if those end far from it. */
    FIRST_SHARE = 64,
    LATER_SHARE = 8,
};

static bool is_near_bound(const struct plan_cost *cost)
{
    uint64_t gap = cost->horizon - cost->lower_bound;
    return gap <= NEAR_CYCLES || 1000 * gap <= (uint64_t)NEAR_PER_THOUSAND * cost->lower_bound;
}

/* Rows have a word or two for each send and each receive. */
static uint32_t words_in_proportion(uint32_t words, const struct phase *sample,
                                    const struct phase *phase)
{
    double scale = ((double)phase->transfer_count + phase->destination_count) /
                   ((double)sample->transfer_count + sample->destination_count);
    return (uint32_t)min_i64((int64_t)(words * scale), UINT32_MAX);
}

/* The scheduler counts only the words that it can choose. Each row ends, and each port stops. */
static uint32_t with_fixed_words(uint32_t words, const struct survey *survey)
{
    int64_t fixed = (int64_t)survey->shape->phase->tile_count + survey->port_count;
    return (uint32_t)min_i64(words + fixed, UINT32_MAX);
}

static bool cost_of_sample(const struct phase *sample, const struct shape *whole,
                           const struct schedule_options *options, const struct runner *runner,
                           struct plan_cost *cost, struct error *error)
{
    if (!sample)
        return plan_estimate(whole, options, runner, cost, error);
    struct shape *shape = shape_create(sample, runner, error);
    bool done = shape && plan_estimate(shape, options, runner, cost, error);
    if (done)
        cost->row_words = words_in_proportion(cost->row_words, sample, whole->phase);
    shape_free(shape);
    return done;
}

/* Each step has more of the phase, or more effort, than the last. */
static bool cost_by_steps(const struct survey *survey, const struct schedule_options *asked,
                          const struct runner *runner, struct plan_cost *cost, struct error *error)
{
    struct schedule_options options = *asked;
    options.effort = EFFORT_FAST;
    for (uint32_t share = FIRST_SHARE;; share = LATER_SHARE) {
        struct phase *sample;
        if (!sample_phase(survey, share, runner, &sample, error))
            return false;
        bool last = options.effort == asked->effort && (!sample || share == LATER_SHARE);
        bool done = cost_of_sample(sample, survey->shape, &options, runner, cost, error);
        phase_release(sample);
        if (last || (done ? is_near_bound(cost) : error->kind != ERROR_LIMIT))
            return done;
        if (options.effort < asked->effort)
            options.effort++;
    }
}

/* Then the rows of every component bear on the horizon. */
static bool trades_cycles_for_words(const struct schedule_options *options)
{
    return options->objective == OBJECTIVE_SIZE || options->word_price || options->max_row_words;
}

bool estimate_cost(const struct shape *shape, const struct schedule_options *options,
                   const struct runner *runner, struct plan_cost *cost, struct error *error)
{
    if (trades_cycles_for_words(options))
        return plan_estimate(shape, options, runner, cost, error);
    struct survey survey;
    if (!survey_make(&survey, shape, options->select_widths, runner, error))
        return false;
    bool done = cost_by_steps(&survey, options, runner, cost, error);
    if (done)
        cost->row_words = with_fixed_words(cost->row_words, &survey);
    survey_clear(&survey);
    return done;
}

struct bound_request {
    const struct shape *shape;
    const struct schedule_options *options;
    struct plan_figures figures;
};

static void find_bounds(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct bound_request *request = argument;
    struct variants variants = list_variants(work, request->shape, request->options);
    set_bounds(&variants, request->options, &request->figures);
}

bool estimate_lower_bound(const struct shape *shape, const struct schedule_options *options,
                          const struct runner *runner, uint32_t *bound, struct error *error)
{
    struct bound_request request = {.shape = shape, .options = options};
    bool done = work_run(runner, find_bounds, &request, NULL, error);
    *bound = request.figures.lower_bound;
    return done;
}
