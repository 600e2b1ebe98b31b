/* What the strategies that work on a timetable share. */
#ifndef XSCHED_SCHEDULE_STRATEGY_BOOKING_H
#define XSCHED_SCHEDULE_STRATEGY_BOOKING_H

#include "common/schedule/strategy/strategy.h"
#include "common/schedule/timing/timetable.h"

struct timetable booking_begin(struct work *work, const struct attempt *attempt);
void booking_end(const struct timetable *table, struct draft *draft);

/* Whether a multicast may go as several copies, each to some of its receivers. */
static inline bool may_split(const struct attempt *attempt, const struct stream *stream)
{
    return stream->divisible && !attempt->keep_transfers;
}

/* Notes a booked message in the draft. `copy` is the stream, or has some of its receivers. */
void draft_note(struct timetable *table, struct draft *draft, uint32_t stream,
                const struct stream *copy, struct piece piece, int32_t start);

/*
 * Books a piece in the earliest gap from `start` on, as several messages if its length is not
 * legal, and notes it in the draft. Returns S + n of the last.
 */
int32_t book_piece(struct timetable *table, struct draft *draft, uint32_t stream,
                   const struct stream *copy, struct piece piece, int32_t start);

/* R11, by stream. */
struct precedence {
    int32_t chain;    /* the cycles from its start to the end of all that must follow it */
    uint32_t leaders; /* edges from streams that are not yet booked */
};

struct precedence *find_precedence(struct work *work, const struct attempt *attempt);

#endif
