/* Which of a phase's transfers each message of a table serves. Rows do not say, so it is deduced.
 */
#ifndef XSCHED_INSPECT_ATTRIBUTION_H
#define XSCHED_INSPECT_ATTRIBUTION_H

#include "common/snapshot/phase.h"
#include "common/verify/timeline.h"

/* Sends are numbered tile by tile, and so are receives. */
struct attribution {
    struct timeline *timeline; /* linked */
    uint32_t first_sends[MAX_TILES + 1], first_receives[MAX_TILES + 1];
    uint32_t *send_transfers, *receive_transfers;
};

/* The table must have been verified against this phase, and must outlive the result. */
struct attribution *attribution_create(const struct phase *phase, const struct row_table *table,
                                       struct error *error);
void attribution_free(struct attribution *attribution); /* accepts NULL */

#endif
