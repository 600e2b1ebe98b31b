/*
 * plan_search: a contest of trials. A trial searches one variant of the phase with one aim, and
 * places the result. More effort or more freedom only adds trials, and a trial is skipped only
 * when its bound shows that it cannot win, so neither can make a schedule longer.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/debug.h"
#include "common/base/util.h"
#include "common/schedule/encode/row.h"
#include "common/schedule/place/place.h"
#include "common/schedule/search/search.h"

struct rating {
    int32_t horizon;
    uint32_t row_words; /* of the largest row; measured only if it matters */
    uint64_t words;     /* of all rows; likewise */
};

struct contest {
    const struct shape *shape;
    const struct schedule_options *options;
    struct plan *winner, *entrant; /* from malloc */
    struct rating best;
    struct plan_figures figures;
    uint32_t smallest_row_words; /* of any trial */
    int64_t lower_bound;
};

static struct rating rate(struct work *work, const struct contest *contest, struct placement placed)
{
    const struct phase *phase = contest->shape->phase;
    struct rating rating = {.horizon = placed.horizon};
    bool rival_widths =
        contest->options->objective == OBJECTIVE_SIZE && contest->options->select_widths;
    if (!contest->options->max_row_words && !rival_widths)
        return rating;
    const uint32_t *words = placed.row_words;
    if (!words)
        words = measure_rows(work, contest->entrant, phase);
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        rating.row_words = max_u32(rating.row_words, words[tile]);
        rating.words += words[tile];
    }
    return rating;
}

static bool wins(const struct contest *contest, struct rating rating)
{
    if (!contest->winner)
        return true;
    if (contest->options->objective == OBJECTIVE_SIZE)
        return rating.words < contest->best.words && rating.horizon <= contest->best.horizon;
    return rating.horizon < contest->best.horizon;
}

static void keep_entrant(struct contest *contest, const struct problem *problem,
                         const struct finding *finding)
{
    struct plan_figures *figures = &contest->figures;
    figures->improvements += contest->winner ? 1 : finding->improvements;
    if (!contest->winner) /* what placement added to the last draft, it would have to the first */
        figures->initial_horizon = (uint32_t)contest->best.horizon +
                                   (uint32_t)max_i32(finding->first_horizon - finding->horizon, 0);
    if (contest->options->select_widths)
        figures->endpoint_bound = (uint32_t)problem->endpoint_bound;
    memset(figures->strategy, 0, sizeof figures->strategy);
    snprintf(figures->strategy, sizeof figures->strategy, "%s%s", finding->strategy,
             problem->variant);

    free(contest->winner);
    contest->winner = contest->entrant;
    contest->entrant = NULL;
}

/* Places a finding and enters it. False if its rows came out too large. */
static bool enter(struct work *work, struct contest *contest, const struct problem *problem,
                  const struct finding *finding, int32_t *ends)
{
    struct arena mark = work->scratch;
    struct placement placed = place_drafts(work, problem, finding->drafts, ends, &contest->entrant);
    bool fits = true;
    debug_log("place: %s%s, drafted to end at %d, ends at %d", finding->strategy, problem->variant,
              finding->horizon, placed.horizon);
    if (placed.horizon <= MAX_HORIZON) {
        assert(placed.horizon >= problem->lower_bound);
        struct rating rating = rate(work, contest, placed);
        uint32_t limit = contest->options->max_row_words;
        contest->smallest_row_words = min_u32(contest->smallest_row_words, rating.row_words);
        fits = !limit || rating.row_words <= limit;
        if (fits && wins(contest, rating)) {
            contest->best = rating;
            keep_entrant(contest, problem, finding);
        }
    }
    arena_rewind(&work->scratch, mark);
    return fits;
}

/* False if any of its rows came out too large. */
static bool run_trial(struct work *work, struct contest *contest,
                      const struct search_request *request)
{
    struct arena mark = work->scratch;
    int32_t *ends = ZEROED(work, int32_t, request->problem->component_count);
    struct search *search = search_start(work, request);
    bool fits = true;
    do {
        const struct finding *finding = search_finding(search);
        if (finding->horizon > MAX_HORIZON)
            break;
        fits &= enter(work, contest, request->problem, finding, ends);
    } while (search_revise(work, search, ends));
    arena_rewind(&work->scratch, mark);
    return fits;
}

static void try_aim(struct work *work, struct contest *contest, const struct problem *problem,
                    enum aim aim)
{
    bool bound_to_lose = contest->winner && problem->lower_bound >= contest->best.horizon;
    bool skipped = problem->lower_bound > MAX_HORIZON || (bound_to_lose && aim != AIM_SIZE);
    debug_log("problem: transfers%s: %u streams in %u components, bound %lld%s", problem->variant,
              problem->streams.count, problem->component_count, (long long)problem->lower_bound,
              skipped ? ", which cannot win" : "");
    if (skipped)
        return;
    struct search_request request = {.problem = problem, .options = contest->options, .aim = aim};
    if (run_trial(work, contest, &request))
        return;
    /* Row size does not fall steadily as words get dearer, so every price is tried. */
    static const float prices[] = {4, 16, 64, 256};
    request.aim = aim == AIM_FAST ? AIM_FAST : AIM_DEFAULT;
    for (size_t i = 0; i < COUNT_OF(prices); i++) {
        request.least_word_price = prices[i];
        run_trial(work, contest, &request);
    }
    request =
        (struct search_request){.problem = problem, .options = contest->options, .aim = AIM_SIZE};
    run_trial(work, contest, &request);
    request.words_at_any_price = true;
    run_trial(work, contest, &request);
}

static void try_problem(struct work *work, struct contest *contest, const struct problem *problem)
{
    const struct schedule_options *options = contest->options;
    if (options->objective == OBJECTIVE_SIZE) {
        try_aim(work, contest, problem, AIM_SIZE);
        return;
    }
    try_aim(work, contest, problem, options->effort == EFFORT_FAST ? AIM_FAST : AIM_DEFAULT);
    if (options->effort == EFFORT_MAX)
        try_aim(work, contest, problem, AIM_MAX);
}

struct variants {
    const struct problem *items[WIDTH_RULES + 2];
    uint32_t count;
};

static bool same_streams(const struct problem *a, const struct problem *b)
{
    bool same = a->streams.count == b->streams.count;
    for (uint32_t s = 0; same && s < a->streams.count; s++) {
        const struct stream *left = &a->streams.items[s], *right = &b->streams.items[s];
        same = left->pieces->transfer == right->pieces->transfer && left->items == right->items &&
               left->receiver_count == right->receiver_count;
    }
    return same;
}

static void add_variant(struct variants *variants, const struct problem *variant)
{
    for (uint32_t i = 0; variant && i < variants->count; i++)
        if (same_streams(variants->items[i], variant))
            return;
    if (variant)
        variants->items[variants->count++] = variant;
}

static struct variants list_variants(struct work *work, const struct contest *contest)
{
    const struct schedule_options *options = contest->options;
    const struct problem *base = problem_create(work, contest->shape);
    struct variants variants = {{base}, 1};
    if (options->objective == OBJECTIVE_CYCLES && options->effort != EFFORT_FAST &&
        !options->keep_transfers && !options->untuned)
        add_variant(&variants, problem_with_fillers(work, base));
    for (enum width_rule rule = 0; options->select_widths && rule < (int)WIDTH_RULES; rule++)
        add_variant(&variants, problem_with_widths(work, base, rule, options->keep_transfers));
    return variants;
}

/* Lowest bound first, so that the rest can often be skipped. */
static void sort_variants(const struct problem **variants, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        const struct problem *variant = variants[i];
        uint32_t at = i;
        for (; at && variants[at - 1]->lower_bound > variant->lower_bound; at--)
            variants[at] = variants[at - 1];
        variants[at] = variant;
    }
}

static void hold_contest(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct contest *contest = argument;
    struct variants variants = list_variants(work, contest);
    contest->figures.endpoint_bound = (uint32_t)variants.items[0]->endpoint_bound;
    if (contest->options->objective == OBJECTIVE_CYCLES)
        sort_variants(variants.items, variants.count);
    for (uint32_t i = 0; i < variants.count; i++) {
        contest->lower_bound = min_i64(contest->lower_bound, variants.items[i]->lower_bound);
        try_problem(work, contest, variants.items[i]);
    }
}

static void explain_failure(const struct contest *contest, struct error *error)
{
    if (contest->smallest_row_words == UINT32_MAX)
        error_set(error, ERROR_LIMIT, "the horizon would pass the limit of %d cycles", MAX_HORIZON);
    else
        error_set(error, ERROR_LIMIT,
                  "no schedule found within %u words a row: the smallest has %u",
                  contest->options->max_row_words, contest->smallest_row_words);
}

struct plan *plan_search(const struct shape *shape, const struct schedule_options *options,
                         const struct runner *runner, struct error *error)
{
    struct contest contest = {
        .shape = shape,
        .options = options,
        .smallest_row_words = UINT32_MAX,
        .lower_bound = INT64_MAX,
    };
    bool done = work_run(runner, hold_contest, &contest, NULL, error);
    free(contest.entrant);
    if (!done) {
        free(contest.winner);
        return NULL;
    }
    if (!contest.winner) {
        explain_failure(&contest, error);
        return NULL;
    }
    contest.figures.lower_bound = (uint32_t)contest.lower_bound;
    contest.winner->figures = contest.figures;
    return contest.winner;
}
