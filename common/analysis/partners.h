/* Which tiles should be partners, so that the most messages can be paired (R9). */
#ifndef XSCHED_ANALYSIS_PARTNERS_H
#define XSCHED_ANALYSIS_PARTNERS_H

#include "common/analysis/traffic.h"

struct weighted_traffic {
    struct traffic traffic;
    float weight; /* how many of the program's phases it stands for */
};

struct partner_request {
    const struct weighted_traffic *phases; /* the weightiest first */
    uint32_t phase_count, tile_count;
    bool scratch;
    const bool *wedded; /* by tile: it keeps its partner, or its lack of one */
    const bool *pinned; /* by tile: it keeps its number, so no two of these can be joined */
    int64_t steps;      /* the effort: one step weighs one pair in one phase */
};

/* By tile, its partner: in the port model, these never take more cycles than the old ones. */
const uint32_t *choose_partners(struct work *work, const struct partner_request *request);

#endif
