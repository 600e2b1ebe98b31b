/* The dispatch strategy, for another that has booked part of a component already. */
#ifndef XSCHED_SCHEDULE_STRATEGY_DISPATCH_H
#define XSCHED_SCHEDULE_STRATEGY_DISPATCH_H

#include "common/schedule/strategy/booking.h"

/* Some of a stream's pieces, to some of its receivers. */
struct delivery {
    const struct stream *part;
    uint32_t stream; /* within the component */
};

/* With dependencies, there must be one delivery for each stream, in their order. */
void dispatch_deliveries(struct timetable *table, const struct attempt *attempt,
                         const struct delivery *deliveries, uint32_t count, struct draft *draft);

#endif
