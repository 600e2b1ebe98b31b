/* A guess at how long a search takes here. It errs high: giving up on a lease early wastes more. */
#ifndef XSCHED_DAEMON_COST_H
#define XSCHED_DAEMON_COST_H

#include "common/schedule/schedule.h"

/* What this machine has measured. Zeroed, it knows nothing yet. */
struct costs {
    double slowness[EFFORT_MAX + 1]; /* against search_time_ns() */
};

uint64_t cost_estimate(const struct costs *costs, const struct phase *phase, enum effort effort);
void cost_learn(struct costs *costs, const struct phase *phase, enum effort effort, uint64_t ns);

#endif
