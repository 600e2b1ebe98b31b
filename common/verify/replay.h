/* R11 in full: runs the snapshot and the rows on symbolic memory, and compares the results. */
#ifndef XSCHED_VERIFY_REPLAY_H
#define XSCHED_VERIFY_REPLAY_H

#include "common/snapshot/phase.h"
#include "common/verify/timeline.h"

/* The timeline must be linked, and keep every other rule. */
bool replay_check(const struct phase *phase, const struct timeline *timeline,
                  const struct runner *runner, struct error *error);

#endif
