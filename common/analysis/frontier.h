/* Ways to pick one result for each phase, from the quickest program to the smallest table. */
#ifndef XSCHED_ANALYSIS_FRONTIER_H
#define XSCHED_ANALYSIS_FRONTIER_H

#include "common/base/work.h"

/* One result for a phase, with its costs summed over all the phases that equal it. */
struct phase_offer {
    uint64_t cycles;
    const uint32_t *bytes; /* by tile */
};

struct phase_offers {
    const struct phase_offer *items; /* at least one */
    uint32_t count;
};

struct frontier {
    const uint8_t **picks; /* for each way, the offer that it takes for each phase */
    uint32_t count;
};

/* The quickest way comes first. No budget is known here, so a larger one can never cost cycles. */
struct frontier frontier_find(struct work *work, const struct phase_offers *phases,
                              uint32_t phase_count, uint32_t tile_count);

#endif
