/* The state of one placement. */
#ifndef XSCHED_SCHEDULE_PLACE_PLACER_H
#define XSCHED_SCHEDULE_PLACE_PLACER_H

#include "common/schedule/encode/plan.h"
#include "common/schedule/place/controls.h"
#include "common/schedule/strategy/strategy.h"
#include "common/schedule/timing/ports.h"

/* How much of a stream has been placed. */
struct progress {
    uint32_t piece;
    uint32_t subset; /* where the plan lists its receivers, or 0 */
    uint16_t words;  /* of that piece */
};

struct placer {
    struct work *work;
    const struct problem *problem;
    const bool *strict; /* by tile: it must have no sendpicp. NULL if no tile must */
    struct ports ports;
    struct tile_controls *controls;
    struct arrival *arrivals;  /* room for a multicast's */
    struct progress *progress; /* by stream */
    LIST(struct message) messages;
    LIST(uint16_t) subsets;
    int32_t shortest; /* message, in items */
};

/* Lists a stream's receivers in the plan, and returns where. */
static inline uint32_t add_subset(struct placer *placer, const struct stream *stream)
{
    if (!placer->subsets.count)
        *APPEND(placer->work, placer->subsets) = 0; /* index 0 is taken */
    uint32_t index = placer->subsets.count;
    *APPEND(placer->work, placer->subsets) = stream->receiver_count;
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        *APPEND(placer->work, placer->subsets) = stream->receivers[r].rank;
    return index;
}

#endif
