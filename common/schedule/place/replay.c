/*
 * A draft's bookings keep every rule within their component, but a tile may send in one component
 * and receive in another (R5). So all are booked again, on one timetable and in the same order,
 * each at its drafted start or else in the next gap.
 */
#include "common/schedule/place/placer.h"

#include <stdlib.h>

#include "common/schedule/timing/lengths.h"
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
    uint32_t form = placer_form(placer, &copy);
    for (struct piece rest = booking->piece; rest.words;) {
        struct piece part = take_legal_part(&copy, &rest, placer->strict);
        int32_t start = timetable_earliest(table, &copy, &part, booking->start);
        timetable_book(table, &copy, &part, start);
        placer_add(placer, &copy, &part, start, form);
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

/* Other components meet these tiles' sends and controls under R5. */
static void hand_over(struct placer *placer, const struct timetable *table)
{
    for (uint32_t t = 0; t < placer->problem->shape->phase->tile_count; t++) {
        const struct tile_timetable *tile = &table->tiles[t];
        for (uint32_t i = 0; i < tile->send_starts.list.count; i++) {
            mark_send(&placer->marks[t], tile->send_starts.list.items[i]);
            placer->ports.tiles[t].send_free = tile->send_starts.list.items[i] + 1;
        }
        for (uint32_t i = 0; i < tile->controls.list.count; i++) {
            mark_control(&placer->marks[t], tile->controls.list.items[i]);
            placer->ports.tiles[t].receive_free = tile->controls.list.items[i];
        }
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
    struct message *first = (*placer->plan)->messages;
    qsort(first, (size_t)(placer->next - first), sizeof(struct message), by_start);
    hand_over(placer, &table);
    return horizon;
}
