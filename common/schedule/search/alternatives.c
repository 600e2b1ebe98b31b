#include "common/schedule/search/alternatives.h"

#include "common/base/debug.h"
#include "common/base/random.h"
#include "common/schedule/search/recipes.h"

/* Enters a strategy at its usual tuning, if it suits the component and has tries left there. */
static bool enter_untried(struct work *work, struct search *search, uint32_t component,
                          const struct strategy *strategy)
{
    const struct standing *standing = &search->standings[component];
    uint32_t tries = 0;
    uint64_t steps = 0;
    for (const struct result *result = standing->results.items;
         result < standing->results.items + standing->results.count; result++) {
        if (result->candidate.strategy == strategy && !result->forgotten) {
            tries++;
            steps += result->draft.steps;
        }
    }
    bool may_repeat = strategy->seeded && !policy_has(standing->recipe, strategy) &&
                      tries < search->budget->tries &&
                      steps < search->budget->tries * (uint64_t)CHEAP_STEPS;
    struct attempt attempt = attempt_on(search, component);
    if ((tries && !may_repeat) || (strategy->suits && !strategy->suits(&attempt)))
        return false;
    *APPEND(work, search->round) = (struct result){
        .candidate = {strategy, strategy->usual},
        .seed = tries ? random_next(&(uint64_t){tries}) : 0,
        .component = component,
    };
    return true;
}

/* What won on one component is likely to win on the others that are later than it now is. */
static void spread_winner(struct work *work, struct search *search, const struct standing *winner,
                          int32_t far)
{
    const struct strategy *strategy = best_candidate(winner).strategy;
    for (uint32_t c = 0; c < component_count(search); c++)
        if (search->standings[c].horizon > max_i32(far, winner->horizon))
            enter_untried(work, search, c, strategy);
    run_retries(work, search);
}

/* Until the component ends by `far`. False if it had none left to try. */
static bool try_others_on(struct work *work, struct search *search, uint32_t component, int32_t far)
{
    const struct standing *standing = &search->standings[component];
    uint32_t tried = 0;
    for (const struct strategy *const *s = all_strategies; *s && standing->horizon > far; s++) {
        if (!search->request->options->untuned && enter_untried(work, search, component, *s)) {
            run_retries(work, search);
            tried++;
        }
    }
    if (tried)
        debug_log("search: component %u was far from %d, and after %u other strategies ends at %d",
                  component, search->target, tried, standing->horizon);
    return tried;
}

void try_other_strategies(struct work *work, struct search *search, int32_t far)
{
    while (latest_horizon(search) > far) {
        struct standing *latest = latest_standing(search);
        if (!try_others_on(work, search, (uint32_t)(latest - search->standings), far))
            return;
        spread_winner(work, search, latest, far);
    }
}

int32_t far_horizon(const struct search *search)
{
    if (!is_large(search))
        return plus_share(search->target, search->budget->far);
    int64_t unsplit = search->request->aim == AIM_MAX ? 0 : search->request->problem->cluster_items;
    return plus_share(max_i32(search->target, (int32_t)min_i64(unsplit, MAX_HORIZON)),
                      search->budget->far_when_large);
}

void scout(struct work *work, struct search *search)
{
    const struct component *components = search->request->problem->components;
    uint32_t ahead = 0;
    for (uint32_t c = 1; c < component_count(search); c++)
        if (components[c].receive_count > components[ahead].receive_count)
            ahead = c;
    const struct standing *scouted = &search->standings[ahead];
    enter_next(work, search, ahead);
    run_round(work, search);
    try_others_on(work, search, ahead, far_horizon(search));
    const struct strategy *winner = best_candidate(scouted).strategy;
    for (uint32_t c = 0; !policy_has(scouted->recipe, winner) && c < component_count(search); c++) {
        struct standing *standing = &search->standings[c];
        bool alike = standing->recipe == scouted->recipe &&
                     components[c].stream_count == components[ahead].stream_count;
        if (alike && enter_untried(work, search, c, winner)) {
            standing->attempts = 1;
            standing->recipe_horizon = scouted->recipe_horizon;
        }
    }
}
