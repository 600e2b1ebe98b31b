/*
 * Every component gets one attempt. After that only the latest get more, a round at a time, since
 * no other can shorten the phase. What goes into a round depends only on the rounds before it, and
 * effort is counted in steps, so the result is the same on any number of threads.
 */
#include "common/schedule/search/search.h"

#include "common/base/debug.h"
#include "common/base/random.h"
#include "common/base/util.h"

enum {
    TASK_STREAMS = 256, /* small attempts share a task, up to this many streams */
    MOST_LATENESS = 1 << 20,
};

struct result {
    struct draft draft;
    const char *strategy;
    uint32_t component, number; /* the number-th attempt on that component */
};

struct standing {
    const struct recipe *recipe;
    LIST(struct result) results;
    struct result *chosen; /* for the finding */
    int32_t horizon;       /* the least */
    int32_t lateness;      /* all that placement has added to its drafts */
    uint32_t attempts, most_attempts;
};

struct search {
    const struct search_request *request;
    const struct budget *budget;
    struct standing *standings; /* by component */
    LIST(struct result) round;
    LIST(uint32_t) task_starts; /* into the round */
    int32_t target, goal;       /* the bound, and what is near enough to it for now */
    uint64_t *order;            /* room to sort the components */
    uint64_t steps, allowance;  /* taken so far; allowed for retries */
    uint64_t placed;            /* the steps that placing its findings has taken */
    uint32_t revisions;
    int32_t best_placed; /* the least horizon that placement has given */
    struct finding finding;
};

static uint32_t candidate_count(const struct recipe *recipe)
{
    uint32_t count = 1;
    while (count < MOST_CANDIDATES && recipe->candidates[count].strategy)
        count++;
    return count;
}

#ifndef NDEBUG
static bool sends_everything(struct work *work, const struct component *component,
                             const struct draft *draft)
{
    int32_t *sent = ZEROED(work, int32_t, component->stream_count);
    for (uint32_t i = 0; i < draft->runs.count; i++)
        sent[draft->runs.items[i].stream] += draft->runs.items[i].items;
    for (uint32_t s = 0; s < component->stream_count; s++)
        if (sent[s] != component->streams[s].items)
            return false;
    return true;
}
#endif

static void make_attempt(struct work *work, const struct search *search, struct result *result)
{
    const struct search_request *request = search->request;
    const struct recipe *recipe = search->standings[result->component].recipe;
    uint32_t count = candidate_count(recipe);
    const struct candidate *candidate = &recipe->candidates[result->number % count];
    if (candidate->last_resort &&
        search->standings[result->component].horizon - search->target < search->target / FAR) {
        result->draft.horizon = INT32_MAX;
        return;
    }
    struct attempt attempt = {
        .problem = request->problem,
        .component = &request->problem->components[result->component],
        .tuning = candidate->tuning,
        .target = search->target,
        .good_enough = search->goal,
        .keep_transfers = request->options->keep_transfers,
        .seed = result->number < count ? 0 : random_mix(result->number),
    };
    if (attempt.tuning.word_price < request->least_word_price)
        attempt.tuning.word_price = request->least_word_price;
    struct arena mark = work->scratch;
    struct draft *draft = &result->draft;
    candidate->strategy->run(work, &attempt, draft);
    assert(draft->horizon > MAX_HORIZON || sends_everything(work, attempt.component, draft));
    draft->runs.items =
        work_copy(work, &work->kept, draft->runs.items, draft->runs.count * sizeof(struct run));
    result->strategy = candidate->strategy->name;
    arena_rewind(&work->scratch, mark);
}

static void run_task(struct work *work, void *argument, size_t index)
{
    const struct search *search = argument;
    const uint32_t *starts = &search->task_starts.items[index];
    NEW(work, char, 1); /* opens a block that every attempt then reuses */
    for (uint32_t i = starts[0]; i < starts[1]; i++)
        make_attempt(work, search, &search->round.items[i]);
}

static void record(struct work *work, struct standing *standing, const struct result *result)
{
    *APPEND(work, standing->results) = *result;
    standing->horizon = min_i32(standing->horizon, result->draft.horizon);
}

static void enter(struct work *work, struct search *search, uint32_t component)
{
    *APPEND(work, search->round) =
        (struct result){.component = component, .number = search->standings[component].attempts++};
}

static void run_round(struct work *work, struct search *search)
{
    uint32_t streams = TASK_STREAMS;
    search->task_starts.count = 0;
    for (uint32_t i = 0; i < search->round.count; i++) {
        if (streams >= TASK_STREAMS) {
            *APPEND(work, search->task_starts) = i;
            streams = 0;
        }
        streams +=
            search->request->problem->components[search->round.items[i].component].stream_count;
    }
    *APPEND(work, search->task_starts) = search->round.count;
    work_spread(work, search->task_starts.count - 1, run_task, search);
    for (const struct result *r = search->round.items;
         r < search->round.items + search->round.count; r++) {
        record(work, &search->standings[r->component], r);
        search->steps += r->draft.steps;
        if (r->strategy)
            debug_log("search: component %u, attempt %u: %s ends at %d, about %lld words",
                      r->component, r->number, r->strategy, r->draft.horizon,
                      (long long)r->draft.words);
    }
    search->round.count = 0;
}

static int32_t latest_horizon(const struct search *search)
{
    int32_t horizon = 0;
    for (uint32_t c = 0; c < search->request->problem->component_count; c++)
        horizon = max_i32(horizon, search->standings[c].horizon);
    return horizon;
}

static int32_t near_enough(const struct search *search)
{
    return search->target + (int32_t)((float)search->target * search->budget->near_enough);
}

/* No component need end before the bound, or before one that has used up its attempts. */
static int32_t find_goal(const struct search *search)
{
    int32_t goal = near_enough(search);
    for (uint32_t c = 0; c < search->request->problem->component_count; c++)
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
    for (uint32_t c = 0; c < search->request->problem->component_count; c++)
        if (search->standings[c].horizon > search->goal)
            order[count++] = (uint64_t)(INT32_MAX - search->standings[c].horizon) << 32 | c;
    sort_keys(order, count);
    for (uint32_t i = 0; i < count && search->round.count < ROUND_SIZE; i++) {
        const struct standing *standing = &search->standings[(uint32_t)order[i]];
        /* The longer that a component has held out, the less one attempt is likely to do. */
        uint32_t share =
            min_u32(standing->attempts / 4 + 1, standing->most_attempts - standing->attempts);
        for (; share && search->round.count < ROUND_SIZE; share--)
            enter(work, search, (uint32_t)order[i]);
    }
    return count;
}

/* A component's result with the fewest words, of those that end by `horizon`. One does. */
static struct result *smallest_within(const struct standing *standing, int32_t horizon)
{
    struct result *best = standing->results.items;
    for (struct result *r = best; r < standing->results.items + standing->results.count; r++)
        if (best->draft.horizon > horizon ||
            (r->draft.horizon <= horizon && r->draft.words < best->draft.words))
            best = r;
    return best;
}

static float words_within(const struct search *search, int32_t horizon)
{
    int64_t words = 1;
    for (uint32_t c = 0; c < search->request->problem->component_count; c++)
        words += smallest_within(&search->standings[c], horizon)->draft.words;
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
        int64_t longer = (int64_t)((float)shortest * search->budget->word_weight * share);
        int32_t horizon = (int32_t)min_i64(shortest + longer, MAX_HORIZON);
        float cost = longer ? share + words_within(search, horizon) / most_words : 1;
        if (cost < least_cost) {
            least_cost = cost;
            best = horizon;
        }
        share *= 0.7F;
    }
    return best;
}

const struct finding *search_finding(struct search *search)
{
    struct finding *finding = &search->finding;
    int32_t horizon = choose_horizon(search);
    finding->horizon = 0;
    for (uint32_t c = 0; c < search->request->problem->component_count; c++) {
        struct result *result = smallest_within(&search->standings[c], horizon);
        search->standings[c].chosen = result;
        finding->drafts[c] = result->draft;
        finding->drafts[c].lateness = search->standings[c].lateness;
        if (result->draft.horizon > finding->horizon) {
            finding->horizon = result->draft.horizon;
            finding->strategy = result->strategy;
        }
    }
    return finding;
}

static void improve(struct work *work, struct search *search, uint64_t steps)
{
    uint64_t most_steps = search->steps + steps;
    int32_t horizon = latest_horizon(search);
    while (search->steps < most_steps && enter_latest(work, search)) {
        run_round(work, search);
        search->finding.improvements += latest_horizon(search) < horizon;
        horizon = latest_horizon(search);
    }
}

struct search *search_start(struct work *work, const struct search_request *request)
{
    const struct problem *problem = request->problem;
    struct search *search = NEW(work, struct search, 1);
    *search = (struct search){
        .request = request,
        .budget = policy_budget(request->aim),
        .standings = NEW(work, struct standing, problem->component_count),
        .order = NEW(work, uint64_t, problem->component_count),
        .target = (int32_t)problem->lower_bound,
        .best_placed = INT32_MAX,
        .finding = {NEW(work, struct draft, problem->component_count), .strategy = "none"},
    };
    for (uint32_t c = 0; c < problem->component_count; c++) {
        const struct recipe *recipe =
            policy_recipe(&problem->components[c], request->aim, request->options->untuned);
        search->standings[c] = (struct standing){
            .recipe = recipe, .horizon = INT32_MAX, .most_attempts = recipe->attempts};
        /* Any component can save words, not only the latest. */
        for (uint32_t i = request->aim == AIM_SIZE ? recipe->attempts : 1; i; i--)
            enter(work, search, c);
    }
    search->goal = near_enough(search);
    run_round(work, search);
    search->finding.first_horizon = latest_horizon(search);
    search->allowance = search->steps * search->budget->passes + search->budget->steps;
    improve(work, search, search->allowance);
    return search;
}

/*
 * A draft that placement made late is marked as late. It is then placed sooner, and so gives way
 * to fewer others, or else a new draft that looks no worse than it did takes its place.
 */
bool search_revise(struct work *work, struct search *search, const int32_t *ends)
{
    const struct budget *budget = search->budget;
    search->placed +=
        PLACING_STEPS * (uint64_t)search->request->problem->shape->phase->destination_count;
    if (search->revisions++ == budget->revisions || search->placed > budget->steps)
        return false;
    uint32_t count = search->request->problem->component_count;
    int32_t horizon = 0;
    for (uint32_t c = 0; c < count; c++)
        horizon = max_i32(horizon, ends[c]);
    search->best_placed = min_i32(search->best_placed, horizon);
    bool late = false;
    for (uint32_t c = 0; c < count && search->best_placed > search->target; c++) {
        struct standing *standing = &search->standings[c];
        if (ends[c] < search->best_placed || ends[c] <= standing->chosen->draft.horizon)
            continue;
        late = true;
        standing->lateness =
            min_i32(standing->lateness + ends[c] - standing->chosen->draft.horizon, MOST_LATENESS);
        standing->most_attempts += standing->recipe->attempts / 8;
        standing->chosen->draft.horizon = standing->horizon = ends[c];
        for (uint32_t i = 0; i < standing->results.count; i++)
            standing->horizon =
                min_i32(standing->horizon, standing->results.items[i].draft.horizon);
    }
    if (late)
        improve(work, search, search->allowance / budget->revisions);
    return late;
}
