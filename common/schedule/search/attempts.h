/* A search's state, and how it runs a round of attempts. */
#ifndef XSCHED_SCHEDULE_SEARCH_ATTEMPTS_H
#define XSCHED_SCHEDULE_SEARCH_ATTEMPTS_H

#include "common/schedule/search/search.h"

struct result {
    struct candidate candidate;
    uint64_t seed;
    uint32_t component;
    bool from_recipe;
    bool forgotten; /* its strategy may be tried again */
    struct draft draft;
};

/* Of one component. */
struct standing {
    const struct recipe *recipe;
    LIST(struct result) results;
    uint32_t best, chosen;            /* results: the shortest, and the one in the choice */
    int32_t horizon;                  /* the least */
    int32_t recipe_horizon;           /* of the recipe's first attempt, here or on the scout */
    int32_t lateness;                 /* all that placement has added to its drafts */
    uint32_t attempts, most_attempts; /* by the recipe */
};

struct search {
    const struct search_request *request;
    const struct budget *budget;
    struct standing *standings; /* by component */
    LIST(struct result) round;
    LIST(uint32_t) task_starts; /* into the round */
    int32_t target, goal;       /* the bound, and what is near enough to it for now */
    int32_t limit;              /* past this, an attempt of the round is of no use */
    uint64_t *order;            /* room to sort the components */
    uint64_t steps, allowance;  /* taken so far; allowed for retries */
    uint64_t placed;            /* the steps that placing its choices has taken */
    uint32_t revisions, distrusts;
    int32_t best_placed; /* the least horizon that placement has given */
    struct chosen_drafts choice;
};

static inline uint32_t component_count(const struct search *search)
{
    return search->request->problem->component_count;
}

static inline bool is_large(const struct search *search)
{
    return search->request->problem->shape->phase->destination_count > SMALL_PHASE;
}

static inline struct candidate best_candidate(const struct standing *standing)
{
    return standing->results.items[standing->best].candidate;
}

/* A horizon and this share more, up to the limit. */
static inline int32_t plus_share(int32_t horizon, float share)
{
    return (int32_t)min_i64(horizon + (int64_t)((float)horizon * share), MAX_HORIZON);
}

/* The first of the latest, or NULL if there are none. */
struct standing *latest_standing(const struct search *search);
int32_t latest_horizon(const struct search *search);

/* With no tuning or seed yet. */
struct attempt attempt_on(const struct search *search, uint32_t component);

/* Runs what has been appended to the round, and moves the results to the standings. */
void run_round(struct work *work, struct search *search);

/* A round after the first. Only its words could make a result of use that ends after the rest. */
void run_retries(struct work *work, struct search *search);

/* Sets `best` and `horizon` from the results. */
void rank_results(struct standing *standing);

#endif
