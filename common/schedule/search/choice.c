/* Which of its results each component takes: the fewest words, at a horizon that is worth it. */
#include "common/schedule/search/attempts.h"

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
