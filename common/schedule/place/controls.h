/* R5 and R6: the cycles that a tile's controls and sends have taken, as placement goes on. */
#ifndef XSCHED_SCHEDULE_PLACE_CONTROLS_H
#define XSCHED_SCHEDULE_PLACE_CONTROLS_H

#include "common/schedule/timing/lengths.h"

/*
 * Ascending cycles. Sends and receives each move forward in time, however far apart the two are,
 * so a cursor finds what lies near either, and memory does not grow with the horizon.
 */
struct cycles {
    int32_t *items; /* items[count] is INT32_MAX */
    uint32_t count, room, cursor;
};

struct tile_controls {
    struct cycles sends, muxes, pics;
    int32_t alone_until; /* up to this cycle, no two controls may share one */
};

/* A receive that is being tried. */
struct arrival {
    const struct receiver *receiver;
    int32_t select, items; /* X and n */
    bool joins;            /* it starts just as the tile's last receive ends */
    bool pointer;
};

void cycles_reserve(struct work *work, struct cycles *cycles, uint32_t room);

bool arrival_keeps_apart(const struct tile_controls *tile, const struct arrival *arrival);
bool paired_arrival_misses_sends(struct tile_controls *tile, const struct arrival *arrival);
void add_paired_arrival(struct work *work, struct tile_controls *tile,
                        const struct arrival *arrival);

/* The first at or after `cycle`, which never goes down from one call to the next. */
static inline const int32_t *cycles_from(struct cycles *cycles, int32_t cycle)
{
    uint32_t at = cycles->cursor;
    at += cycles->items[at] < cycle; /* the usual step, without a branch to mispredict */
    while (cycles->items[at] < cycle)
        at++;
    cycles->cursor = at;
    return &cycles->items[at];
}

/* Appends the cycle if `wanted`. */
static inline void cycles_add(struct work *work, struct cycles *cycles, int32_t cycle, bool wanted)
{
    if (cycles->count == cycles->room)
        cycles_reserve(work, cycles, 2 * cycles->room + 4);
    cycles->items[cycles->count] = cycle;
    cycles->count += wanted;
    cycles->items[cycles->count] = INT32_MAX;
}

static inline bool send_fits(struct tile_controls *tile, int32_t start)
{
    return *cycles_from(&tile->muxes, start) > start + 1 &&
           *cycles_from(&tile->pics, start) > start + 1;
}

static inline bool arrival_fits(struct tile_controls *tile, const struct arrival *arrival)
{
    if (arrival->receiver->mode != MODE_UNPAIRED)
        return paired_arrival_misses_sends(tile, arrival) && arrival_keeps_apart(tile, arrival);
    int32_t select = arrival->select, end = select + arrival->items;
    int32_t pointer = arrival->pointer ? select + arrival->receiver->lag : end;
    int32_t last = pointer > end ? pointer : end;
    for (const int32_t *send = cycles_from(&tile->sends, select - 1); *send <= last; send++)
        if (hits_send(select, *send) || hits_send(end, *send) || hits_send(pointer, *send))
            return false;
    return select > tile->alone_until || arrival_keeps_apart(tile, arrival);
}

static inline void add_arrival(struct work *work, struct tile_controls *tile,
                               const struct arrival *arrival)
{
    if (arrival->receiver->mode != MODE_UNPAIRED) {
        add_paired_arrival(work, tile, arrival);
        return;
    }
    if (!arrival->joins || !tile->muxes.count)
        cycles_add(work, &tile->muxes, arrival->select, true);
    cycles_add(work, &tile->muxes, arrival->select + arrival->items, true);
    cycles_add(work, &tile->pics, arrival->select + arrival->receiver->lag, arrival->pointer);
}

#endif
