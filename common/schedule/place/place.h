/* Placement: from the order of each component's runs to the exact start of every message. */
#ifndef XSCHED_SCHEDULE_PLACE_PLACE_H
#define XSCHED_SCHEDULE_PLACE_PLACE_H

#include "common/schedule/encode/plan.h"
#include "common/schedule/strategy/strategy.h"

struct placement {
    int32_t horizon;           /* past MAX_HORIZON, there is no plan */
    const uint32_t *row_words; /* by tile, in scratch memory; NULL unless it had to try the rows */
};

/*
 * `drafts` has one for each component, and `ends` gets the horizon of each. `*plan` is freed and
 * replaced by one from malloc, with no figures yet. It is the caller's even if the work is
 * abandoned.
 */
struct placement place_drafts(struct work *work, const struct problem *problem,
                              const struct draft *drafts, int32_t *ends, struct plan **plan);

#endif
