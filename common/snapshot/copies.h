/*
 * R9 pairs a message only if its receivers are whole pairs. With scratch memory (R11), the partner
 * of a lone receiver can take a copy that nobody reads.
 */
#ifndef XSCHED_SNAPSHOT_COPIES_H
#define XSCHED_SNAPSHOT_COPIES_H

#include "common/base/error.h"
#include "common/snapshot/phase.h"

/* Whether its length and addresses would let most of it go paired, given whole pairs. */
bool transfer_can_pair(const struct phase *phase, const struct transfer *transfer);

/*
 * The phase with such copies as further destinations, where they promise to shorten it. Rows that
 * are right for the result are right for the phase. `*copied` is NULL if no copy would help.
 */
bool phase_with_copies(const struct phase *phase, struct phase **copied, struct error *error);

#endif
