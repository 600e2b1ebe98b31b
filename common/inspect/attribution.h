/* Which transfers each message of a table serves. Rows do not say, so it is deduced. */
#ifndef XSCHED_INSPECT_ATTRIBUTION_H
#define XSCHED_INSPECT_ATTRIBUTION_H

#include "common/snapshot/phase.h"
#include "common/verify/timeline.h"

#define IN_SCRATCH UINT32_MAX /* in place of an offset */

/* A receive that runs on from one transfer into another. */
struct join {
    uint32_t receive, transfer;
    uint32_t offset, words; /* the part of that transfer, in words */
};

/*
 * Sends are numbered tile by tile, and so are receives. Each goes by the transfer of its first
 * word. A receive into scratch serves none, and goes by that of its send.
 */
struct attribution {
    struct timeline *timeline; /* linked */
    uint32_t first_sends[MAX_TILES + 1], first_receives[MAX_TILES + 1];
    uint32_t *send_transfers, *receive_transfers;
    uint32_t *receive_offsets; /* how many words of its transfer come before it, or IN_SCRATCH */
    struct join *joins;
    size_t join_count, join_room;
};

/* The table must have been verified against this phase, and must outlive the result. */
struct attribution *attribution_create(const struct phase *phase, const struct row_table *table,
                                       struct error *error);
void attribution_free(struct attribution *attribution); /* accepts NULL */

#endif
