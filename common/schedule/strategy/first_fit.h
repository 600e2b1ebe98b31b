/* The first-fit strategy, for another that has an order of its own. */
#ifndef XSCHED_SCHEDULE_STRATEGY_FIRST_FIT_H
#define XSCHED_SCHEDULE_STRATEGY_FIRST_FIT_H

#include "common/schedule/strategy/booking.h"

/* Takes the streams by ascending rank, but each after its leaders. Equal ranks keep list order. */
void first_fit_by_rank(struct work *work, const struct attempt *attempt, const int32_t *ranks,
                       struct draft *draft);

#endif
