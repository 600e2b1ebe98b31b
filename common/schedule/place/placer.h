/* The state of one placement, and the plan that it writes. */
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

    struct plan **plan;         /* from malloc, so that the winner's is never copied */
    struct message *next, *end; /* the room that it has left */
    LIST(uint16_t) subsets;
};

/* Frees `*plan`, and begins one with room for this many messages. */
void placer_begin_plan(struct placer *placer, struct plan **plan, size_t room);
void placer_grow_plan(struct placer *placer);
void placer_finish_plan(struct placer *placer);

/* The `form` of a stream's messages. If it is partial, this lists its receivers in the plan. */
uint32_t placer_form(struct placer *placer, const struct stream *stream);

static inline void placer_add(struct placer *placer, const struct stream *stream,
                              const struct piece *piece, int32_t start, uint32_t form)
{
    if (placer->next == placer->end)
        placer_grow_plan(placer);
    *placer->next++ = (struct message){piece->transfer, start, piece->offset, piece->words, form};
    placer->shortest = min_i32(placer->shortest, piece_items(stream, piece));
}

/*
 * The two ways to place a component; each returns its horizon.
 *
 * All drafts with bookings are placed at once, before any other, and their horizons go in `ends`.
 */
int32_t replay_bookings(struct placer *placer, const struct draft *drafts, int32_t *ends);
int32_t append_runs(struct placer *placer, const struct component *component,
                    const struct draft *draft);

#endif
