/* Placement: from the order of each component's runs to the exact start of every message. */
#ifndef XSCHED_SCHEDULE_PLACE_PLACE_H
#define XSCHED_SCHEDULE_PLACE_PLACE_H

#include "common/schedule/encode/plan.h"
#include "common/schedule/strategy/strategy.h"

struct placement {
    struct plan *plan; /* in scratch memory, with no figures yet */
    int32_t horizon;   /* past MAX_HORIZON, there is no plan */
};

/* `drafts` has one for each component, and `ends` gets the horizon of each. */
struct placement place_drafts(struct work *work, const struct problem *problem,
                              const struct draft *drafts, int32_t *ends);

#endif
