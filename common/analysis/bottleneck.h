/* What makes a phase as long as it is. */
#ifndef XSCHED_ANALYSIS_BOTTLENECK_H
#define XSCHED_ANALYSIS_BOTTLENECK_H

#include "common/job/outcome.h"

enum bottleneck_kind {
    BOTTLENECK_RECEIVER, /* a tile's receiving port */
    BOTTLENECK_SENDER,   /* a tile's lane, whether it sends or lends it (R9) */
    BOTTLENECK_ELEMENT,  /* a memory element that a tile both reads and writes (R7) */
    BOTTLENECK_CHAIN,    /* transfers that must keep their order (R11) */
};

struct bottleneck {
    enum bottleneck_kind kind;
    uint32_t cycles;     /* for which it is busy in this schedule */
    uint32_t tile;       /* for a chain, the source of its first transfer */
    uint32_t like_tiles; /* how many others are within 1% of being as busy in the same way */
    uint32_t words;      /* that pass through it */
    uint32_t messages;   /* or transfers, in a chain */
    uint32_t element_address;
    uint32_t last_tile;    /* the source of a chain's last transfer */
    bool has_dependencies; /* of the phase, whether they bind or not */
};

/* The busiest of all those. The result must have its table and its phase. */
bool bottleneck_find(const struct phase_result *result, struct bottleneck *bottleneck,
                     struct error *error);

#endif
