/*
 * Every component gets one attempt. After that only the latest get more, a round at a time, since
 * no other can shorten the phase: first what their class's recipe holds, and if that leaves them
 * far from the bound, every other strategy. What goes into a round depends only on the rounds
 * before it, and effort is counted in steps, so the result is the same on any number of threads.
 */
#include "common/schedule/search/search.h"

#include "common/schedule/search/alternatives.h"
#include "common/schedule/search/recipes.h"

enum { MOST_LATENESS = 1 << 20 };

/* Another variant is near the bound already, and this one has begun well behind it. */
static bool is_outclassed(const struct search *search)
{
    int32_t rival = search->request->rival;
    return rival && is_large(search) && search->request->aim == AIM_DEFAULT &&
           rival <= far_horizon(search) && latest_horizon(search) > plus_share(rival, OUTCLASSED);
}

static void run_first_round(struct work *work, struct search *search)
{
    bool for_size = search->request->aim == AIM_SIZE;
    if (search->request->aim <= AIM_DEFAULT && is_large(search) &&
        component_count(search) >= SCOUTED_COMPONENTS)
        scout(work, search);
    for (uint32_t c = 0; c < component_count(search); c++) {
        const struct standing *standing = &search->standings[c];
        if (standing->attempts)
            continue;
        /* Any component can save words, not only the latest. */
        for (uint32_t i = for_size ? standing->most_attempts : 1; i; i--)
            enter_next(work, search, c);
    }
    search->limit = MAX_HORIZON;
    run_round(work, search);
}

struct search *search_start(struct work *work, const struct search_request *request)
{
    const struct problem *problem = request->problem;
    const struct budget *budget = policy_budget(request->aim);
    struct search *search = NEW(work, struct search, 1);
    *search = (struct search){
        .request = request,
        .budget = budget,
        .standings = NEW(work, struct standing, problem->component_count),
        .order = NEW(work, uint64_t, problem->component_count),
        .target = (int32_t)min_i64(problem->whole_bound, MAX_HORIZON),
        .limit = MAX_HORIZON,
        .best_placed = INT32_MAX,
        .choice = {NEW(work, struct draft, problem->component_count), .strategy = "none"},
    };
    for (uint32_t c = 0; c < problem->component_count; c++) {
        const struct recipe *recipe =
            policy_recipe(&problem->components[c], request->aim, request->options->untuned);
        search->standings[c] =
            (struct standing){.recipe = recipe, .most_attempts = recipe->attempts};
    }
    search->goal = plus_share(search->target, budget->near_enough);
    run_first_round(work, search);
    search->choice.first_horizon = min_i32(latest_horizon(search), MAX_HORIZON);
    if (request->aim == AIM_SIZE || is_outclassed(search))
        return search;
    search->allowance = search->steps * budget->passes + budget->steps;
    try_other_strategies(work, search, plus_share(search->target, VERY_FAR));
    follow_recipes(work, search, search->allowance);
    try_other_strategies(work, search, far_horizon(search));
    return search;
}

/*
 * Placement has added much, so R5 and R6 matter here, and no order's horizon can be trusted. Each
 * is taken to be as late as the one that was placed, which gives exact drafts their chance.
 */
static void distrust_orders(struct work *work, struct search *search, const int32_t *ends)
{
    for (uint32_t c = 0; c < component_count(search); c++) {
        struct standing *standing = &search->standings[c];
        int32_t added = ends[c] - standing->results.items[standing->chosen].draft.horizon;
        for (uint32_t i = 0; added > 0 && i < standing->results.count; i++) {
            struct draft *draft = &standing->results.items[i].draft;
            /* It was held to a horizon that could not be had. */
            standing->results.items[i].forgotten = draft->horizon == GAVE_UP;
            if (draft->runs.count || i == standing->chosen)
                draft->horizon = (int32_t)min_i64((int64_t)draft->horizon + added, GAVE_UP);
        }
        rank_results(standing);
    }
    try_other_strategies(work, search, far_horizon(search));
}

/*
 * A draft that placement made late is marked as late. It is then placed sooner, and so gives way
 * to fewer others, or else a new draft that looks no worse than it did takes its place.
 */
static bool retry_late_components(struct work *work, struct search *search, const int32_t *ends)
{
    bool late = false;
    for (uint32_t c = 0; c < component_count(search) && search->best_placed > search->target; c++) {
        struct standing *standing = &search->standings[c];
        struct draft *draft = &standing->results.items[standing->chosen].draft;
        if (ends[c] < search->best_placed || ends[c] <= draft->horizon)
            continue;
        late = true;
        standing->lateness = min_i32(standing->lateness + ends[c] - draft->horizon, MOST_LATENESS);
        standing->most_attempts += standing->recipe->attempts / 8;
        draft->horizon = ends[c];
        rank_results(standing);
    }
    if (late)
        follow_recipes(work, search, search->allowance / search->budget->revisions);
    return late;
}

bool search_revise(struct work *work, struct search *search, const int32_t *ends)
{
    const struct budget *budget = search->budget;
    int32_t horizon = 0;
    for (uint32_t c = 0; c < component_count(search); c++)
        horizon = max_i32(horizon, ends[c]);
    search->best_placed = min_i32(search->best_placed, horizon);
    bool misjudged =
        horizon > far_horizon(search) && horizon > plus_share(search->choice.horizon, MISJUDGED);
    if (misjudged && search->request->aim != AIM_SIZE && search->distrusts++ < MOST_DISTRUSTS) {
        distrust_orders(work, search, ends);
        return latest_horizon(search) < horizon;
    }
    search->placed +=
        PLACING_STEPS * (uint64_t)search->request->problem->shape->phase->destination_count;
    if (search->revisions++ >= budget->revisions || search->placed > budget->placing)
        return false;
    return retry_late_components(work, search, ends);
}
