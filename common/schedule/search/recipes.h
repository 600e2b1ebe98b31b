/* The attempts that a component's class gives it (policy.c). */
#ifndef XSCHED_SCHEDULE_SEARCH_RECIPES_H
#define XSCHED_SCHEDULE_SEARCH_RECIPES_H

#include "common/schedule/search/attempts.h"

/* The recipe's next candidate, unless some other strategy has left the recipe well behind. */
void enter_next(struct work *work, struct search *search, uint32_t component);

/*
 * Gives the latest components retries, for about this many steps. Those gain nothing until all late
 * components have had them, so it may overspend to finish.
 */
void follow_recipes(struct work *work, struct search *search, uint64_t steps);

#endif
