/* The rarer cases of controls.h: paired receives, and tiles whose controls may share no cycle. */
#include "common/schedule/place/controls.h"

#include <string.h>

#include "common/base/util.h"

void cycles_reserve(struct work *work, struct cycles *cycles, uint32_t room)
{
    int32_t *items = NEW(work, int32_t, room + (size_t)1);
    if (cycles->count)
        memcpy(items, cycles->items, cycles->count * sizeof *items);
    items[cycles->count] = INT32_MAX;
    cycles->items = items;
    cycles->room = room;
}

/* F, or where the format would be set if it did not stay. */
static int32_t format_cycle(const struct arrival *arrival)
{
    return arrival->select + arrival->receiver->lag - 1;
}

/* Of a tile's last few pics: its place, or NONE. */
static uint32_t find_pic(const struct cycles *pics, int32_t cycle)
{
    for (uint32_t at = pics->count; at-- && pics->items[at] >= cycle;)
        if (pics->items[at] == cycle)
            return at;
    return NONE;
}

static bool meets_pic(const struct tile_controls *tile, const struct arrival *arrival,
                      int32_t cycle)
{
    bool left_out = arrival->receiver->mode != MODE_UNPAIRED && arrival->joins &&
                    cycle == format_cycle(arrival);
    return !left_out && find_pic(&tile->pics, cycle) != NONE;
}

bool arrival_keeps_apart(const struct tile_controls *tile, const struct arrival *arrival)
{
    int32_t select = arrival->select, format = format_cycle(arrival);
    if (!(arrival->receiver->mode & MODE_LATE) &&
        (meets_pic(tile, arrival, select) || meets_pic(tile, arrival, select + arrival->items)))
        return false;
    return arrival->receiver->mode == MODE_UNPAIRED ||
           !(meets_pic(tile, arrival, format) || meets_pic(tile, arrival, format + 2) ||
             meets_pic(tile, arrival, format + arrival->items));
}

bool paired_arrival_misses_sends(struct tile_controls *tile, const struct arrival *arrival)
{
    int32_t select = arrival->select, format = format_cycle(arrival), items = arrival->items;
    bool early = !(arrival->receiver->mode & MODE_LATE);
    for (const int32_t *send = cycles_from(&tile->sends, select - 1); *send <= format + items + 2;
         send++) {
        if ((early && (hits_send(select, *send) || hits_send(select + items, *send))) ||
            hits_send(format, *send) || hits_send(format + 2, *send) ||
            hits_send(format + items, *send))
            return false;
    }
    return true;
}

static void insert_pic(struct work *work, struct cycles *pics, int32_t cycle)
{
    cycles_add(work, pics, cycle, true);
    uint32_t at = pics->count - 1;
    for (; at && pics->items[at - 1] > cycle; at--)
        pics->items[at] = pics->items[at - 1];
    pics->items[at] = cycle;
}

static void remove_pic(struct cycles *pics, uint32_t at)
{
    memmove(&pics->items[at], &pics->items[at + 1], (pics->count-- - at) * sizeof *pics->items);
    pics->cursor -= pics->cursor > at;
}

void add_paired_arrival(struct work *work, struct tile_controls *tile,
                        const struct arrival *arrival)
{
    int32_t format = format_cycle(arrival);
    bool joins = arrival->joins && tile->pics.count;
    if (!(arrival->receiver->mode & MODE_LATE)) {
        cycles_add(work, &tile->muxes, arrival->select, !joins);
        cycles_add(work, &tile->muxes, arrival->select + arrival->items, true);
    }
    if (joins)
        remove_pic(&tile->pics, find_pic(&tile->pics, format));
    else
        insert_pic(work, &tile->pics, format);
    insert_pic(work, &tile->pics, format + 2);
    insert_pic(work, &tile->pics, format + arrival->items);
    tile->alone_until = max_i32(tile->alone_until, format + max_i32(arrival->items, 2));
}
