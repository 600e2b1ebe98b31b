/* The form in which a phase is looked up and scheduled. Rows for it are rows for the phase. */
#ifndef XSCHED_SNAPSHOT_ORDER_H
#define XSCHED_SNAPSHOT_ORDER_H

#include "common/base/error.h"
#include "common/base/runner.h"
#include "common/snapshot/phase.h"

/*
 * If no transfer depends on another, they are sorted, so that every list of them gives the same
 * phase. Otherwise they keep their order. Then each of more than MAX_ITEMS words is cut into
 * pieces.
 *
 * Gives a new reference, perhaps to the phase itself. Unless `origins` is NULL, it gets an array to
 * free(), which has the index in `phase` of each transfer of the result.
 */
struct phase *phase_canonical_order(struct phase *phase, uint32_t **origins, struct error *error);

/* The same, with the runner's threads. */
struct phase *phase_canonical_order_on(struct phase *phase, uint32_t **origins,
                                       const struct runner *runner, struct error *error);

#endif
