#include "common/schedule/search/recipes.h"

#include "common/base/random.h"

static uint32_t candidate_count(const struct recipe *recipe)
{
    uint32_t count = 1;
    while (count < MOST_CANDIDATES && recipe->candidates[count].strategy)
        count++;
    return count;
}

static bool is_outrun(const struct standing *standing)
{
    return standing->results.count &&
           standing->recipe_horizon > plus_share(standing->horizon, OUTRUN) &&
           !policy_has(standing->recipe, best_candidate(standing).strategy);
}

/* Short of max effort, a retry is worth steps in proportion to what there is to gain. */
static bool is_too_dear(const struct search *search, const struct standing *standing,
                        struct candidate candidate)
{
    if (search->request->aim > AIM_DEFAULT || !standing->results.count)
        return false;
    const struct result *like = &standing->results.items[is_outrun(standing) ? standing->best : 0];
    int64_t worth = (int64_t)STEPS_A_PERCENT * 100 * (standing->horizon - search->target) /
                    max_i32(search->target, 1);
    return (int64_t)like->draft.steps * (1 + candidate.tuning.retries) >
           min_i64(worth, MOST_RETRY_STEPS);
}

void enter_next(struct work *work, struct search *search, uint32_t component)
{
    struct standing *standing = &search->standings[component];
    uint32_t number = standing->attempts++, count = candidate_count(standing->recipe);
    struct result result = {
        .candidate = standing->recipe->candidates[number % count],
        .seed = number < count ? 0 : random_mix(number),
        .component = component,
        .from_recipe = true,
    };
    if (is_outrun(standing)) {
        result.candidate = best_candidate(standing);
        result.seed = random_mix(number);
    }
    bool is_new = result.candidate.strategy->seeded || !result.seed;
    if (is_new && !is_too_dear(search, standing, result.candidate))
        *APPEND(work, search->round) = result;
}

/* No component need end before the bound, or before one that has used up its attempts. */
static int32_t find_goal(const struct search *search)
{
    int32_t goal = plus_share(search->target, search->budget->near_enough);
    for (uint32_t c = 0; c < component_count(search); c++)
        if (search->standings[c].attempts >= search->standings[c].most_attempts)
            goal = max_i32(goal, search->standings[c].horizon);
    return goal;
}

/* Fills a round from the latest components, and is false if none is worth another attempt. */
static bool enter_latest(struct work *work, struct search *search)
{
    uint64_t *order = search->order;
    uint32_t count = 0;
    search->goal = find_goal(search);
    for (uint32_t c = 0; c < component_count(search); c++)
        if (search->standings[c].horizon > search->goal)
            order[count++] = (uint64_t)(INT32_MAX - search->standings[c].horizon) << 32 | c;
    sort_keys(order, count);
    for (uint32_t i = 0; i < count && search->round.count < ROUND_SIZE; i++) {
        const struct standing *standing = &search->standings[(uint32_t)order[i]];
        /* The longer that a component has held out, the less one attempt is likely to do. */
        uint32_t share =
            min_u32(standing->attempts / 4 + 1, standing->most_attempts - standing->attempts);
        for (; share && search->round.count < ROUND_SIZE; share--)
            enter_next(work, search, (uint32_t)order[i]);
    }
    return count;
}

static bool latest_has_had_fewer_attempts(const struct search *search)
{
    uint32_t most = 0;
    for (uint32_t c = 0; c < component_count(search); c++)
        most = max_u32(most, search->standings[c].attempts);
    return most && latest_standing(search)->attempts < most;
}

void follow_recipes(struct work *work, struct search *search, uint64_t steps)
{
    uint64_t most_steps = search->steps + steps;
    while (search->steps < most_steps && enter_latest(work, search))
        run_retries(work, search);
    while (search->steps < most_steps + steps / 2 && latest_has_had_fewer_attempts(search) &&
           enter_latest(work, search))
        run_retries(work, search);
}
