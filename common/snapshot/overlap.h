/* Whether the order of a phase's transfers can matter (R11). */
#ifndef XSCHED_SNAPSHOT_OVERLAP_H
#define XSCHED_SNAPSHOT_OVERLAP_H

#include "common/snapshot/series.h"

/* True if no word is written twice, and none is both written and, in any iteration, read. */
bool phase_is_independent(struct work *work, const struct phase *phase, struct series_list series);

#endif
