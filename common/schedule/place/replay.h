/* Placement of the drafts that come with exact starts. */
#ifndef XSCHED_SCHEDULE_PLACE_REPLAY_H
#define XSCHED_SCHEDULE_PLACE_REPLAY_H

#include "common/schedule/place/placer.h"

/*
 * Must come before all other placing. Sets `ends` for the components that have bookings, and
 * returns the latest of them.
 */
int32_t replay_bookings(struct placer *placer, const struct draft *drafts, int32_t *ends);

#endif
