/* R4: which piece's writes start where which other's stop, and so could do without a pointer. */
#ifndef XSCHED_SCHEDULE_STRATEGY_CHAINS_H
#define XSCHED_SCHEDULE_STRATEGY_CHAINS_H

#include "common/schedule/problem/problem.h"

struct piece_name {
    uint32_t stream; /* within the component, or NONE */
    uint32_t piece;
};

struct chain_link {
    struct piece_name before, after;
};

/*
 * By stream, then by piece. Only a piece's first and last receivers are looked at: the receivers
 * of one multicast nearly always lay out their buffers alike.
 */
struct chain_link **find_chains(struct work *work, const struct phase *phase,
                                const struct component *component);

#endif
