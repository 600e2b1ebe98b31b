/*
 * A draft's bookings keep every rule within their component, but a tile may send in one component
 * and receive in another (R5). So all are booked again, on one timetable and in the same order,
 * each at its drafted start or else in the next gap.
 */
#include "common/schedule/place/replay.h"

#include <stdlib.h>

#include "common/schedule/timing/timetable.h"

static void replay_booking(struct placer *placer, struct timetable *table,
                           const struct draft *draft, const struct booking *booking)
{
    struct stream copy = table->component->streams[booking->stream];
    if (booking->first_receiver != NONE) {
        copy.receivers = &draft->receivers.items[booking->first_receiver];
        copy.receiver_count = booking->receiver_count;
        copy.partial = true;
    }
    uint32_t form = copy.paired ? MESSAGE_PAIRED : 0;
    if (copy.partial)
        form += 2 * add_subset(placer, &copy);
    for (struct piece rest = booking->piece; rest.words;) {
        struct piece part = take_legal_part(&copy, &rest, placer->strict);
        int32_t start = timetable_earliest(table, &copy, &part, booking->start);
        timetable_book(table, &copy, &part, start);
        *APPEND(placer->work, placer->messages) =
            (struct message){part.transfer, start, part.offset, part.words, form};
        placer->shortest = min_i32(placer->shortest, piece_items(&copy, &part));
    }
}

/* Two messages of one transfer never start together, so the order is total. */
static int by_start(const void *a, const void *b)
{
    const struct message *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->transfer > right->transfer) - (left->transfer < right->transfer);
}

static void copy_cycles(struct work *work, struct cycles *to, const struct cycle_set *from)
{
    for (uint32_t i = 0; i < from->list.count; i++)
        cycles_add(work, to, from->list.items[i], true);
}

/* Other components meet these only under R5, for which one kind of control is like another. */
static void hand_over(struct placer *placer, const struct timetable *table)
{
    for (uint32_t tile = 0; tile < placer->problem->shape->phase->tile_count; tile++) {
        copy_cycles(placer->work, &placer->controls[tile].sends, &table->tiles[tile].send_starts);
        copy_cycles(placer->work, &placer->controls[tile].muxes, &table->tiles[tile].controls);
    }
}

int32_t replay_bookings(struct placer *placer, const struct draft *drafts, int32_t *ends)
{
    const struct problem *problem = placer->problem;
    uint32_t c = 0;
    while (c < problem->component_count && !drafts[c].bookings.count)
        c++;
    if (c == problem->component_count)
        return 0;
    struct timetable table = timetable_create(placer->work, problem);
    for (uint32_t tile = 0; placer->strict && tile < problem->shape->phase->tile_count; tile++)
        table.tiles[tile].crowded = placer->strict[tile];
    int32_t horizon = 0;
    for (; c < problem->component_count; c++) {
        if (!drafts[c].bookings.count)
            continue;
        timetable_open(&table, &problem->components[c]);
        for (uint32_t i = 0; i < drafts[c].bookings.count && table.horizon <= MAX_HORIZON; i++) {
            work_poll(placer->work);
            replay_booking(placer, &table, &drafts[c], &drafts[c].bookings.items[i]);
        }
        ends[c] = table.horizon;
        horizon = max_i32(horizon, table.horizon);
    }
    qsort(placer->messages.items, placer->messages.count, sizeof(struct message), by_start);
    hand_over(placer, &table);
    return horizon;
}
