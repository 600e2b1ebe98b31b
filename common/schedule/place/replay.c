/*
 * A draft's bookings keep every rule within their component, but a tile may send in one component
 * and receive in another (R5). So all are booked again, on one timetable and in the same order,
 * each at its drafted start or else in the next gap. A component that shares no tile is spared
 * that.
 */
#include "common/schedule/place/placer.h"

#include <stdlib.h>

#include "common/schedule/timing/lengths.h"
#include "common/schedule/timing/timetable.h"

static struct stream booked_copy(const struct component *component, const struct draft *draft,
                                 const struct booking *booking)
{
    struct stream copy = component->streams[booking->stream];
    if (booking->first_receiver != NONE) {
        copy.receivers = &draft->receivers.items[booking->first_receiver];
        copy.receiver_count = booking->receiver_count;
        copy.partial = true;
    }
    return copy;
}

struct plan_room room_for_bookings(const struct placer *placer, const struct component *component,
                                   const struct draft *draft)
{
    struct plan_room room = {0};
    for (uint32_t i = 0; i < draft->bookings.count; i++) {
        struct stream copy = booked_copy(component, draft, &draft->bookings.items[i]);
        room.subset_size += subset_size_of(&copy);
        for (struct piece rest = draft->bookings.items[i].piece; rest.words; room.messages++)
            take_legal_part(&copy, &rest, placer->strict);
    }
    return room;
}

/* A component that has its tiles to itself is exact as it was drafted. Returns its end. */
static int32_t take_bookings(struct placer *placer, const struct component *component,
                             const struct draft *draft)
{
    int32_t end = 0;
    for (const struct booking *booking = draft->bookings.items;
         booking < draft->bookings.items + draft->bookings.count; booking++) {
        struct stream copy = booked_copy(component, draft, booking);
        int32_t tail = 0;
        for (uint32_t r = 0; r < copy.receiver_count; r++)
            tail = max_i32(tail, receiver_delay(&copy.receivers[r]) + SETTLE_CYCLES);
        end = max_i32(end, booking->start + piece_items(&copy, &booking->piece) + tail);
        placer_add(placer, &copy, &booking->piece, booking->start, placer_form(placer, &copy));
    }
    return end;
}

static void replay_booking(struct placer *placer, struct timetable *table,
                           const struct draft *draft, const struct booking *booking)
{
    struct stream copy = booked_copy(table->component, draft, booking);
    uint32_t form = placer_form(placer, &copy);
    for (struct piece rest = booking->piece; rest.words;) {
        struct piece part = take_legal_part(&copy, &rest, placer->strict);
        int32_t start = timetable_earliest(table, &copy, &part, booking->start);
        timetable_book(table, &copy, &part, start);
        placer_add(placer, &copy, &part, start, form);
    }
}

static int32_t replay_component(struct placer *placer, struct timetable *table,
                                const struct component *component, const struct draft *draft)
{
    timetable_open(table, component);
    for (uint32_t i = 0; i < draft->bookings.count && table->horizon <= MAX_HORIZON; i++) {
        work_poll(placer->work);
        replay_booking(placer, table, draft, &draft->bookings.items[i]);
    }
    return table->horizon;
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
    struct message *first = placer->next;
    struct timetable table = timetable_create(placer->work, problem);
    for (uint32_t tile = 0; placer->strict && tile < problem->shape->phase->tile_count; tile++)
        table.tiles[tile].crowded = placer->strict[tile];
    int32_t horizon = 0;
    for (; c < problem->component_count; c++) {
        if (!drafts[c].bookings.count)
            continue;
        const struct component *component = &problem->components[c];
        if (component->shares_tiles || placer->strict)
            ends[c] = replay_component(placer, &table, component, &drafts[c]);
        else
            ends[c] = take_bookings(placer, component, &drafts[c]);
        horizon = max_i32(horizon, ends[c]);
    }
    qsort(first, (size_t)(placer->next - first), sizeof(struct message), by_start);
    hand_over(placer, &table);
    return horizon;
}
