/* The strategies that a component's recipe leaves out, since its class can be wrong. */
#ifndef XSCHED_SCHEDULE_SEARCH_ALTERNATIVES_H
#define XSCHED_SCHEDULE_SEARCH_ALTERNATIVES_H

#include "common/schedule/search/attempts.h"

/* Past this horizon, a search tries every strategy. */
int32_t far_horizon(const struct search *search);

/* For as long as the latest component ends after `far`, and has any left. */
void try_other_strategies(struct work *work, struct search *search, int32_t far);

/*
 * A large phase is often many copies of one pattern. The heaviest component goes ahead, and if
 * another strategy beats its recipe, those like it are entered in the round with that one.
 */
void scout(struct work *work, struct search *search);

#endif
