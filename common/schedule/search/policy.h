/* Which strategies a component gets, and how hard the search tries. */
#ifndef XSCHED_SCHEDULE_SEARCH_POLICY_H
#define XSCHED_SCHEDULE_SEARCH_POLICY_H

#include "common/schedule/strategy/strategy.h"

/* The three efforts at the fewest cycles, then the fewest words. */
enum aim { AIM_FAST, AIM_DEFAULT, AIM_MAX, AIM_SIZE, AIMS };

struct candidate {
    const struct strategy *strategy;
    struct tuning tuning;
};

enum { MOST_CANDIDATES = 8 };

/* Candidates are tried in order, and then again and again with new seeds, up to `attempts`. */
struct recipe {
    uint32_t attempts;
    struct candidate candidates[MOST_CANDIDATES];
};

struct budget {
    float near_enough;    /* a horizon this share over the bound ends the search */
    float far;            /* and one further over than this gets every strategy */
    float far_when_large; /* the same, in a phase of more than SMALL_PHASE destinations */
    uint32_t tries;       /* of each of those, with new seeds, if they are cheap */
    float word_weight;    /* the share of the horizon that all row words together are worth */
    uint32_t passes;      /* retries may take this many times the steps of the first attempts, */
    uint64_t steps;       /* and these besides */
    uint32_t revisions;   /* how often the search may go on after seeing its drafts placed, */
    uint64_t placing;     /* while placing them has taken no more steps than these */
};

const struct budget *policy_budget(enum aim aim);
bool policy_has(const struct recipe *recipe, const struct strategy *strategy);
const struct recipe *policy_recipe(const struct component *component, enum aim aim, bool untuned);

#endif
