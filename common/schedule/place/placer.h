/* The state of one placement. Each task has a copy, which writes a part of the plan. */
#ifndef XSCHED_SCHEDULE_PLACE_PLACER_H
#define XSCHED_SCHEDULE_PLACE_PLACER_H

#include "common/schedule/encode/plan.h"
#include "common/schedule/place/marks.h"
#include "common/schedule/strategy/strategy.h"
#include "common/schedule/timing/ports.h"

struct placer {
    struct work *work;
    const struct problem *problem;
    const bool *strict; /* by tile: it must have no sendpicp. NULL if no tile must */
    struct ports ports;
    struct tile_marks *marks;
    int32_t shortest; /* message, in items */

    struct message *next;
    uint16_t *subsets; /* all of the plan's */
    uint32_t next_subset;
};

/* What some drafts take of a plan. */
struct plan_room {
    uint64_t messages, subset_size;
};

static inline uint32_t subset_size_of(const struct stream *stream)
{
    return stream->partial ? 1U + stream->receiver_count : 0;
}

/* The `form` of a stream's messages. If it is partial, this lists its receivers in the plan. */
static inline uint32_t placer_form(struct placer *placer, const struct stream *stream)
{
    uint32_t form = stream->paired ? MESSAGE_PAIRED : 0;
    if (!stream->partial)
        return form;
    form += 2 * placer->next_subset;
    placer->subsets[placer->next_subset++] = stream->receiver_count;
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        placer->subsets[placer->next_subset++] = stream->receivers[r].rank;
    return form;
}

static inline void placer_add(struct placer *placer, const struct stream *stream,
                              const struct piece *piece, int32_t start, uint32_t form)
{
    *placer->next++ = (struct message){piece->transfer, start, piece->offset, piece->words, form};
    placer->shortest = min_i32(placer->shortest, piece_items(stream, piece));
}

/*
 * The two ways to place a component, and exactly the room that each takes. Both return a horizon,
 * and stop once that is past MAX_HORIZON.
 *
 * All drafts with bookings are placed at once, before any other, and their horizons go in `ends`.
 */
int32_t replay_bookings(struct placer *placer, const struct draft *drafts, int32_t *ends);
struct plan_room room_for_bookings(const struct placer *placer, const struct component *component,
                                   const struct draft *draft);

int32_t append_runs(struct placer *placer, const struct component *component,
                    const struct draft *draft);
struct plan_room room_for_runs(const struct placer *placer, const struct component *component,
                               const struct draft *draft);

#endif
