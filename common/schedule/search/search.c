/*
 * Every component gets one attempt. After that only the latest get more, a round at a time, since
 * no other can shorten the phase: first what their class's recipe holds, and if that leaves them
 * far from the bound, every other strategy. What goes into a round depends only on the rounds
 * before it, and effort is counted in steps, so the result is the same on any number of threads.
 */
#include "common/schedule/search/search.h"

#include "common/base/debug.h"
#include "common/base/random.h"
#include "common/base/util.h"
#include "common/schedule/search/attempts.h"

enum { MOST_LATENESS = 1 << 20 };

static uint32_t component_count(const struct search *search)
{
    return search->request->problem->component_count;
}

/* The first of the latest, or NULL if there are none. */
static struct standing *latest_standing(const struct search *search)
{
    struct standing *latest = NULL;
    for (uint32_t c = 0; c < component_count(search); c++)
        if (!latest || search->standings[c].horizon > latest->horizon)
            latest = &search->standings[c];
    return latest;
}

static int32_t latest_horizon(const struct search *search)
{
    const struct standing *latest = latest_standing(search);
    return latest ? latest->horizon : 0;
}

/* A horizon and this share more, up to the limit. */
static int32_t plus_share(int32_t horizon, float share)
{
    return (int32_t)min_i64(horizon + (int64_t)((float)horizon * share), MAX_HORIZON);
}

/* A round after the first. Only its words could make a result of use that ends after the rest. */
static void run_retries(struct work *work, struct search *search)
{
    int32_t horizon = latest_horizon(search);
    search->limit = plus_share(horizon, search->budget->word_weight);
    run_round(work, search);
    search->choice.improvements += latest_horizon(search) < horizon;
}

static uint32_t candidate_count(const struct recipe *recipe)
{
    uint32_t count = 1;
    while (count < MOST_CANDIDATES && recipe->candidates[count].strategy)
        count++;
    return count;
}

static struct candidate best_candidate(const struct standing *standing)
{
    return standing->results.items[standing->best].candidate;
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

/* The recipe's next candidate, unless some other strategy has left the recipe well behind. */
static void enter_next(struct work *work, struct search *search, uint32_t component)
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

/* Retries gain nothing until all late components have had them, so it may overspend to finish. */
static void follow_recipes(struct work *work, struct search *search, uint64_t steps)
{
    uint64_t most_steps = search->steps + steps;
    while (search->steps < most_steps && enter_latest(work, search))
        run_retries(work, search);
    while (search->steps < most_steps + steps / 2 && latest_has_had_fewer_attempts(search) &&
           enter_latest(work, search))
        run_retries(work, search);
}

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

/* For as long as the latest component ends after `far`, and has any left. */
static void try_other_strategies(struct work *work, struct search *search, int32_t far)
{
    while (latest_horizon(search) > far) {
        struct standing *latest = latest_standing(search);
        if (!try_others_on(work, search, (uint32_t)(latest - search->standings), far))
            return;
        spread_winner(work, search, latest, far);
    }
}

static bool is_large(const struct search *search)
{
    return search->request->problem->shape->phase->destination_count > SMALL_PHASE;
}

/* Past this horizon, a search tries every strategy. */
static int32_t far_horizon(const struct search *search)
{
    if (!is_large(search))
        return plus_share(search->target, search->budget->far);
    int64_t unsplit = search->request->aim == AIM_MAX ? 0 : search->request->problem->cluster_items;
    return plus_share(max_i32(search->target, (int32_t)min_i64(unsplit, MAX_HORIZON)),
                      search->budget->far_when_large);
}

/* Another variant is near the bound already, and this one has begun well behind it. */
static bool is_outclassed(const struct search *search)
{
    int32_t rival = search->request->rival;
    return rival && is_large(search) && search->request->aim == AIM_DEFAULT &&
           rival <= far_horizon(search) && latest_horizon(search) > plus_share(rival, OUTCLASSED);
}

/*
 * A large phase is often many copies of one pattern. The heaviest component goes ahead, and if
 * another strategy beats its recipe, those like it begin with that one.
 */
static void scout(struct work *work, struct search *search)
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

/* A component's result with the fewest words, of those that end by `horizon`. One does. */
static uint32_t smallest_within(const struct standing *standing, int32_t horizon)
{
    const struct result *results = standing->results.items;
    uint32_t best = 0;
    for (uint32_t i = 1; i < standing->results.count; i++)
        if (results[best].draft.horizon > horizon ||
            (results[i].draft.horizon <= horizon &&
             results[i].draft.words < results[best].draft.words))
            best = i;
    return best;
}

static float words_within(const struct search *search, int32_t horizon)
{
    int64_t words = 1;
    for (uint32_t c = 0; c < component_count(search); c++) {
        const struct standing *standing = &search->standings[c];
        words += standing->results.items[smallest_within(standing, horizon)].draft.words;
    }
    return (float)words;
}

/* The shortest horizon, or a longer one if that saves enough words. */
static int32_t choose_horizon(const struct search *search)
{
    int32_t shortest = latest_horizon(search), best = shortest;
    if (shortest > MAX_HORIZON || search->request->words_at_any_price)
        return max_i32(shortest, MAX_HORIZON);
    float most_words = words_within(search, shortest), least_cost = 1, share = 0.5F;
    for (int step = 0; step < HORIZON_STEPS; step++) {
        int32_t horizon = plus_share(shortest, search->budget->word_weight * share);
        if (horizon == shortest)
            break;
        float cost = share + words_within(search, horizon) / most_words;
        if (cost < least_cost) {
            least_cost = cost;
            best = horizon;
        }
        share *= HORIZON_STEP;
    }
    return best;
}

const struct chosen_drafts *search_choose(struct search *search)
{
    struct chosen_drafts *choice = &search->choice;
    int32_t horizon = choose_horizon(search);
    choice->horizon = 0;
    choice->words = 0;
    for (uint32_t c = 0; c < component_count(search); c++) {
        struct standing *standing = &search->standings[c];
        standing->chosen = smallest_within(standing, horizon);
        const struct result *result = &standing->results.items[standing->chosen];
        choice->drafts[c] = result->draft;
        choice->drafts[c].lateness = standing->lateness;
        choice->words += result->draft.words;
        if (result->draft.horizon > choice->horizon) {
            choice->horizon = result->draft.horizon;
            choice->strategy = result->candidate.strategy->name;
        }
    }
    return choice;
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
