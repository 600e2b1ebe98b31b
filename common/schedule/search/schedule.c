/*
 * plan_search: a contest of trials. A trial searches one variant of the phase with one aim, and
 * places the result. More effort or more freedom only adds trials, and one that less would have
 * run is skipped only when its bound shows that it cannot win, so neither can make a schedule
 * longer.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/debug.h"
#include "common/base/util.h"
#include "common/schedule/encode/row.h"
#include "common/schedule/place/place.h"
#include "common/schedule/problem/variants.h"
#include "common/schedule/search/search.h"

struct rating {
    int32_t horizon;
    uint32_t row_words; /* of the largest row; 0 unless the rows were measured */
    int64_t words;      /* of all rows; an estimate unless they were measured */
};

struct contest {
    const struct shape *shape;
    const struct schedule_options *options;
    struct plan *winner, *entrant; /* from malloc */
    struct rating best;
    struct plan_figures figures;
    uint32_t smallest_row_words; /* of any trial */
    int32_t last_drafted;        /* the horizon of the last choice */
    bool for_size;               /* the trials for cycles are over */
};

static bool wants_size(const struct schedule_options *options)
{
    return options->objective == OBJECTIVE_SIZE || options->word_price == MOST_WORD_PRICE;
}

static struct rating rate(struct work *work, const struct contest *contest,
                          const struct chosen_drafts *choice, struct placement placed)
{
    if (!contest->options->max_row_words && !wants_size(contest->options))
        return (struct rating){.horizon = placed.horizon, .words = choice->words};
    const struct phase *phase = contest->shape->phase;
    const uint32_t *words = placed.row_words;
    if (!words)
        words = measure_rows(work, contest->entrant, phase);
    struct rating rating = {.horizon = placed.horizon};
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        rating.row_words = max_u32(rating.row_words, words[tile]);
        rating.words += words[tile];
    }
    return rating;
}

/* Fewer words, and enough fewer for the cycles that they cost, with no row larger than before. */
static bool wins_by_size(const struct contest *contest, struct rating rating)
{
    struct rating best = contest->best;
    if (rating.words >= best.words || rating.row_words > best.row_words)
        return false;
    double saved = 1 - (double)rating.words / (double)best.words;
    return contest->options->word_price == MOST_WORD_PRICE ||
           rating.horizon < best.horizon * (1 + saved * policy_budget(AIM_SIZE)->word_weight);
}

static bool wins(const struct contest *contest, struct rating rating)
{
    if (!contest->winner)
        return true;
    if (contest->for_size)
        return wins_by_size(contest, rating);
    if (rating.horizon != contest->best.horizon)
        return rating.horizon < contest->best.horizon;
    return rating.words < contest->best.words;
}

static void keep_entrant(struct contest *contest, const struct problem *problem,
                         const struct chosen_drafts *choice, struct rating rating)
{
    struct plan_figures *figures = &contest->figures;
    if (contest->winner) {
        figures->improvements += rating.horizon < contest->best.horizon;
    } else {
        /* What placement added to the last draft, it would have added to the first. */
        int32_t gained = max_i32(choice->first_horizon - choice->horizon, 0);
        figures->initial_horizon = (uint32_t)rating.horizon + (uint32_t)gained;
        figures->improvements = choice->improvements;
    }
    figures->initial_horizon = max_u32(figures->initial_horizon, (uint32_t)rating.horizon);
    memset(figures->strategy, 0, sizeof figures->strategy);
    snprintf(figures->strategy, sizeof figures->strategy, "%s%s", choice->strategy,
             problem->variant);
    contest->best = rating;
    free(contest->winner);
    contest->winner = contest->entrant;
    contest->entrant = NULL;
}

/* Places a choice and enters it. False if its rows came out too large. */
static bool enter(struct work *work, struct contest *contest, const struct problem *problem,
                  const struct chosen_drafts *choice, int32_t *ends)
{
    struct arena mark = work->scratch;
    struct placement placed = place_drafts(work, problem, choice->drafts, ends, &contest->entrant);
    debug_log("place: %s%s, drafted to end at %d, ends at %d", choice->strategy, problem->variant,
              choice->horizon, placed.horizon);
    bool fits = true;
    if (placed.horizon <= MAX_HORIZON) {
        assert(placed.horizon >= proven_bound(problem, contest->options));
        struct rating rating = rate(work, contest, choice, placed);
        uint32_t limit = contest->options->max_row_words;
        contest->smallest_row_words = min_u32(contest->smallest_row_words, rating.row_words);
        fits = !limit || rating.row_words <= limit;
        if (fits && wins(contest, rating))
            keep_entrant(contest, problem, choice, rating);
    }
    arena_rewind(&work->scratch, mark);
    return fits;
}

/* Not worth placing. The margin is for open shops, whose drafts may be a little too long. */
static bool is_hopeless(const struct contest *contest, const struct chosen_drafts *choice)
{
    int32_t best = contest->best.horizon;
    return contest->winner && !contest->for_size &&
           choice->horizon - best > best / HOPELESS_DIVISOR + MAX_ROUTE;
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
        const struct chosen_drafts *choice = search_choose(search);
        contest->last_drafted = choice->horizon;
        if (choice->horizon > MAX_HORIZON || is_hopeless(contest, choice))
            break;
        fits &= enter(work, contest, request->problem, choice, ends);
    } while (search_revise(work, search, ends));
    arena_rewind(&work->scratch, mark);
    return fits;
}

/* Row size does not fall steadily as words get dearer, so every price is tried. */
static void try_to_fit(struct work *work, struct contest *contest, struct search_request request)
{
    static const float prices[] = {FITTING_PRICES};
    request.aim = request.aim == AIM_FAST ? AIM_FAST : AIM_DEFAULT;
    for (size_t i = 0; i < COUNT_OF(prices); i++) {
        request.least_word_price = prices[i];
        run_trial(work, contest, &request);
    }
    request.least_word_price = 0;
    request.aim = AIM_SIZE;
    run_trial(work, contest, &request);
    request.words_at_any_price = true;
    run_trial(work, contest, &request);
}

static bool is_bound_to_lose(const struct contest *contest, const struct problem *problem)
{
    int64_t bound = proven_bound(problem, contest->options);
    return bound > MAX_HORIZON ||
           (contest->winner && !contest->for_size && bound >= contest->best.horizon);
}

static void try_aim(struct work *work, struct contest *contest, const struct problem *problem,
                    enum aim aim)
{
    const struct schedule_options *options = contest->options;
    int64_t bound = proven_bound(problem, options);
    bool skipped = is_bound_to_lose(contest, problem);
    debug_log("problem: transfers%s: %u streams in %u components, bound %lld%s", problem->variant,
              problem->streams.count, problem->component_count, (long long)bound,
              skipped ? ", which cannot win" : "");
    struct search_request request = {.problem = problem, .options = options, .aim = aim};
    if (contest->winner && problem->has_new_widths)
        request.rival = contest->best.horizon;
    if (options->word_price < MOST_WORD_PRICE)
        request.least_word_price = (float)options->word_price;
    else
        request.words_at_any_price = aim == AIM_SIZE;
    if (!skipped && !run_trial(work, contest, &request) && aim != AIM_SIZE)
        try_to_fit(work, contest, request);
}

static void try_for_cycles(struct work *work, struct contest *contest,
                           const struct problem *problem)
{
    const struct schedule_options *options = contest->options;
    try_aim(work, contest, problem, options->effort == EFFORT_FAST ? AIM_FAST : AIM_DEFAULT);
    if (options->effort == EFFORT_MAX && !wants_size(options))
        try_aim(work, contest, problem, AIM_MAX);
}

static const struct problem *with_fillers(struct work *work, const struct variants *variants,
                                          const struct problem *base)
{
    if (base == variants->given)
        return problem_with_fillers(work, base);
    return base == variants->with_copies ? problem_with_donors(work, base) : NULL;
}

/* True if they came so near the bound that the variant need not be tried without them. */
static bool try_fillers(struct work *work, struct contest *contest, const struct variants *variants,
                        const struct problem *base)
{
    const struct schedule_options *options = contest->options;
    if (options->effort == EFFORT_FAST || options->keep_transfers || options->untuned ||
        is_bound_to_lose(contest, base))
        return false;
    const struct problem *problem = with_fillers(work, variants, base);
    if (!problem)
        return false;
    contest->last_drafted = INT32_MAX;
    try_for_cycles(work, contest, problem);
    bool words_matter = options->max_row_words || options->word_price || wants_size(options);
    return options->effort == EFFORT_DEFAULT && !words_matter &&
           contest->last_drafted <= base->whole_bound + base->whole_bound / FILLED_DIVISOR;
}

static void hold_contest(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct contest *contest = argument;
    struct variants variants = list_variants(work, contest->shape, contest->options);
    for (uint32_t i = 0; i < variants.count; i++)
        if (!try_fillers(work, contest, &variants, variants.items[i]))
            try_for_cycles(work, contest, variants.items[i]);
    contest->for_size = wants_size(contest->options);
    for (uint32_t i = 0; contest->for_size && i < variants.count; i++)
        try_aim(work, contest, variants.items[i], AIM_SIZE);
    set_bounds(&variants, contest->options, &contest->figures);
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

/* On success the winner is the caller's. */
static bool run_contest(struct contest *contest, const struct runner *runner, struct error *error)
{
    contest->smallest_row_words = UINT32_MAX;
    bool done = work_run(runner, hold_contest, contest, NULL, error);
    free(contest->entrant);
    if (!done)
        free(contest->winner);
    else if (!contest->winner)
        explain_failure(contest, error);
    return done && contest->winner;
}

struct plan *plan_search(const struct shape *shape, const struct schedule_options *options,
                         const struct runner *runner, struct error *error)
{
    struct contest contest = {.shape = shape, .options = options};
    if (!run_contest(&contest, runner, error))
        return NULL;
    contest.winner->figures = contest.figures;
    return contest.winner;
}

bool plan_estimate(const struct shape *shape, const struct schedule_options *options,
                   const struct runner *runner, struct plan_cost *cost, struct error *error)
{
    struct contest contest = {.shape = shape, .options = options};
    if (!run_contest(&contest, runner, error))
        return false;
    free(contest.winner);
    *cost = (struct plan_cost){(uint32_t)contest.best.horizon, contest.figures.lower_bound,
                               (uint32_t)min_i64(contest.best.words, UINT32_MAX)};
    return true;
}
