/*
 * What a phase would cost, for much less work than scheduling it. Two things are saved: only a
 * sample of the phase's components is scheduled, and with no more effort than pins the answer down.
 */
#ifndef XSCHED_ESTIMATE_ESTIMATE_H
#define XSCHED_ESTIMATE_ESTIMATE_H

#include "common/schedule/schedule.h"

/* The lower bound is the sample's: it holds for the phase, but a search may prove a higher one. */
bool estimate_cost(const struct shape *shape, const struct schedule_options *options,
                   const struct runner *runner, struct plan_cost *cost, struct error *error);

/* The bound that a search of the whole would give, with no search. */
bool estimate_lower_bound(const struct shape *shape, const struct schedule_options *options,
                          const struct runner *runner, uint32_t *bound, struct error *error);

#endif
