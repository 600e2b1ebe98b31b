#include "common/schedule/search/attempts.h"

#include "common/base/debug.h"

enum { TASK_STREAMS = 256 }; /* small attempts share a task, up to this many streams */

#ifndef NDEBUG
static bool sends_everything(struct work *work, const struct component *component,
                             const struct draft *draft)
{
    int64_t *received = ZEROED(work, int64_t, component->stream_count);
    for (uint32_t i = 0; i < draft->runs.count; i++) {
        struct run run = draft->runs.items[i];
        received[run.stream] += (int64_t)run.items * component->streams[run.stream].receiver_count;
    }
    for (uint32_t i = 0; i < draft->bookings.count; i++) {
        struct booking booking = draft->bookings.items[i];
        received[booking.stream] +=
            (int64_t)booking.receiver_count *
            piece_items(&component->streams[booking.stream], &booking.piece);
    }
    for (uint32_t s = 0; s < component->stream_count; s++)
        if (received[s] !=
            (int64_t)component->streams[s].items * component->streams[s].receiver_count)
            return false;
    return true;
}
#endif

struct attempt attempt_on(const struct search *search, uint32_t component)
{
    const struct search_request *request = search->request;
    return (struct attempt){
        .problem = request->problem,
        .component = &request->problem->components[component],
        .target = search->target,
        .good_enough = search->goal,
        .limit = search->limit,
        .keep_transfers = request->options->keep_transfers,
    };
}

#define KEEP_LIST(work, list) \
    ((list).items =           \
         work_copy(work, &(work)->kept, (list).items, (list).count * sizeof *(list).items))

static void make_attempt(struct work *work, const struct search *search, struct result *result)
{
    struct attempt attempt = attempt_on(search, result->component);
    attempt.tuning = result->candidate.tuning;
    attempt.seed = result->seed;
    if (attempt.tuning.word_price < search->request->least_word_price)
        attempt.tuning.word_price = search->request->least_word_price;
    struct arena mark = work->scratch;
    struct draft *draft = &result->draft;
    result->candidate.strategy->run(work, &attempt, draft);
    if (draft->horizon > attempt.limit)
        *draft = (struct draft){.horizon = GAVE_UP, .steps = draft->steps};
    assert(draft->horizon == GAVE_UP || sends_everything(work, attempt.component, draft));
    KEEP_LIST(work, draft->runs);
    KEEP_LIST(work, draft->bookings);
    KEEP_LIST(work, draft->receivers);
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

void rank_results(struct standing *standing)
{
    const struct result *results = standing->results.items;
    standing->best = 0;
    for (uint32_t i = 1; i < standing->results.count; i++)
        if (results[i].draft.horizon < results[standing->best].draft.horizon)
            standing->best = i;
    standing->horizon = results[standing->best].draft.horizon;
}

static void record(struct work *work, struct search *search, const struct result *result)
{
    struct standing *standing = &search->standings[result->component];
    const char *name = result->candidate.strategy->name;
    if (!standing->recipe_horizon)
        standing->recipe_horizon = result->draft.horizon;
    *APPEND(work, standing->results) = *result;
    rank_results(standing);
    if (result->from_recipe)
        search->steps += result->draft.steps;
    if (result->draft.horizon == GAVE_UP)
        debug_log("search: component %u: %s gave up", result->component, name);
    else
        debug_log("search: component %u: %s ends at %d, with about %lld words, after %llu steps",
                  result->component, name, result->draft.horizon, (long long)result->draft.words,
                  (unsigned long long)result->draft.steps);
}

void run_round(struct work *work, struct search *search)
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
    for (uint32_t i = 0; i < search->round.count; i++)
        record(work, search, &search->round.items[i]);
    search->round.count = 0;
}

struct standing *latest_standing(const struct search *search)
{
    struct standing *latest = NULL;
    for (uint32_t c = 0; c < component_count(search); c++)
        if (!latest || search->standings[c].horizon > latest->horizon)
            latest = &search->standings[c];
    return latest;
}

int32_t latest_horizon(const struct search *search)
{
    const struct standing *latest = latest_standing(search);
    return latest ? latest->horizon : 0;
}

void run_retries(struct work *work, struct search *search)
{
    int32_t horizon = latest_horizon(search);
    search->limit = plus_share(horizon, search->budget->word_weight);
    run_round(work, search);
    search->choice.improvements += latest_horizon(search) < horizon;
}
