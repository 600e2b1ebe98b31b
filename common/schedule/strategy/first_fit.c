/*
 * The first-fit strategy: each stream in turn goes in the earliest gap that it fits.
 *
 * Those that are hardest to fit go first: the heads of long chains, and wide multicasts. The rest
 * keep their list order, which goes by sender, if that saves pointers or gives long turns under R7.
 * Otherwise the last senders would find no cycle left, so the streams are shuffled, with a head
 * start for the busiest receivers. A narrow multicast is split if some of its receivers could have
 * it much sooner than all can.
 */
#include "common/schedule/strategy/first_fit.h"

#include <string.h>

#include "common/base/heap.h"
#include "common/base/random.h"
#include "common/schedule/timing/lengths.h"

static uint32_t count_free(struct timetable *table, const struct stream *rest, int32_t start)
{
    uint32_t count = 0;
    for (uint32_t r = 0; r < rest->receiver_count; r++)
        count += timetable_can_receive(table, rest->pieces, &rest->receivers[r], 1, start);
    return count;
}

/* When a copy to the receivers that are free would save them the most waiting; -1 if too little. */
static int32_t best_early_copy(struct timetable *table, const struct stream *rest, int32_t floor)
{
    int32_t together = timetable_earliest(table, rest, rest->pieces, floor), best = -1;
    int64_t most = (int64_t)COPY_LENGTHS * rest->items;
    struct stream single = *rest;
    single.receiver_count = 1;
    for (uint32_t r = 0; r < rest->receiver_count && together > floor; r++) {
        single.receivers = &rest->receivers[r];
        int32_t start = timetable_earliest(table, &single, rest->pieces, floor);
        int64_t saved = (int64_t)(together - start) * count_free(table, rest, start);
        if (saved > most) {
            most = saved;
            best = start;
        }
    }
    return best;
}

static void book_in_copies(struct timetable *table, struct draft *draft, uint32_t index)
{
    struct receiver waiting[MOST_SPLIT_RECEIVERS], free[MOST_SPLIT_RECEIVERS];
    struct stream rest = table->component->streams[index], copy = rest;
    int32_t floor = timetable_floor(table, &rest);
    rest.receivers = memcpy(waiting, rest.receivers, rest.receiver_count * sizeof *waiting);
    copy.receivers = free;
    for (int32_t start;
         rest.receiver_count > 1 && (start = best_early_copy(table, &rest, floor)) >= 0;) {
        uint32_t count = rest.receiver_count;
        rest.receiver_count = copy.receiver_count = 0;
        for (uint32_t r = 0; r < count; r++) {
            if (timetable_can_receive(table, rest.pieces, &waiting[r], 1, start))
                free[copy.receiver_count++] = waiting[r];
            else
                waiting[rest.receiver_count++] = waiting[r];
        }
        assert(copy.receiver_count && rest.receiver_count);
        book_piece(table, draft, index, &copy, *rest.pieces, start);
    }
    book_piece(table, draft, index, &rest, *rest.pieces, floor);
}

static void book_stream(struct timetable *table, const struct attempt *attempt, struct draft *draft,
                        uint32_t index)
{
    const struct stream *stream = &table->component->streams[index];
    if (may_split(attempt, stream) && !stream->paired && stream->piece_count == 1 &&
        stream->receiver_count <= MOST_SPLIT_RECEIVERS) {
        book_in_copies(table, draft, index);
        return;
    }
    int32_t start = timetable_floor(table, stream);
    for (uint32_t i = 0; i < stream->piece_count && table->horizon <= attempt->limit; i++)
        start = book_piece(table, draft, index, stream, stream->pieces[i], start);
}

void first_fit_by_rank(struct work *work, const struct attempt *attempt, const int32_t *ranks,
                       struct draft *draft)
{
    const struct component *component = attempt->component;
    struct timetable table = booking_begin(work, attempt);
    struct precedence *precedence = find_precedence(work, attempt);
    struct heap ready = {0};
    for (uint32_t s = 0; s < component->stream_count; s++)
        if (!precedence[s].leaders)
            heap_push(work, &ready, ranks[s], s);
    for (struct event next; table.horizon <= attempt->limit && heap_pop(&ready, &next);) {
        work_poll(work);
        book_stream(&table, attempt, draft, next.id);
        for (struct followers f = followers_of(attempt->problem, &component->streams[next.id]);
             f.next != f.end; f.next++) {
            uint32_t follower = dependent_stream(attempt->problem, component, *f.next);
            if (!--precedence[follower].leaders)
                heap_push(work, &ready, ranks[follower], follower);
        }
    }
    booking_end(&table, draft);
}

/* What the streams bring each tile. */
struct arrivals {
    struct tile_arrivals {
        int64_t items;
        uint32_t next_address;
    } * tiles;
    int64_t most_items;
    bool in_address_order; /* in the list, most continue where the last to their tile stopped */
};

static struct arrivals find_arrivals(struct work *work, const struct attempt *attempt)
{
    const struct phase *phase = attempt->problem->shape->phase;
    const struct component *component = attempt->component;
    struct arrivals arrivals = {.tiles = ZEROED(work, struct tile_arrivals, phase->tile_count),
                                .most_items = 1};
    int64_t balance = 0;
    for (uint32_t s = 0; s < component->stream_count; s++) {
        const struct stream *stream = &component->streams[s];
        const struct piece *last = &stream->pieces[stream->piece_count - 1];
        for (uint32_t r = 0; r < stream->receiver_count; r++) {
            const struct receiver *receiver = &stream->receivers[r];
            struct tile_arrivals *tile = &arrivals.tiles[receiver->tile];
            if (tile->items)
                balance +=
                    write_address(phase, stream->pieces, receiver) == tile->next_address ? 1 : -1;
            tile->items += stream->items;
            tile->next_address =
                write_address(phase, last, receiver) + last->words * (uint32_t)WORD_BYTES;
            arrivals.most_items = max_i64(arrivals.most_items, tile->items);
        }
    }
    arrivals.in_address_order = balance >= 0;
    return arrivals;
}

static int32_t head_start(const struct arrivals *arrivals, const struct stream *stream)
{
    int64_t items = 0;
    for (uint32_t r = 0; r < stream->receiver_count; r++)
        items = max_i64(items, arrivals->tiles[stream->receivers[r].tile].items);
    return (int32_t)(HEAD_START * items / arrivals->most_items);
}

static void run_first_fit(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    const struct component *component = attempt->component;
    const struct precedence *precedence = find_precedence(work, attempt);
    struct arrivals arrivals = find_arrivals(work, attempt);
    bool shuffled = !component->contested && !arrivals.in_address_order;
    int32_t *ranks = NEW(work, int32_t, component->stream_count);
    uint64_t random = attempt->seed;
    for (uint32_t s = 0; s < component->stream_count; s++) {
        const struct stream *stream = &component->streams[s];
        int32_t urgency = precedence[s].chain + RECEIVER_URGENCY * stream->receiver_count;
        if (shuffled)
            urgency += head_start(&arrivals, stream);
        if (shuffled || attempt->seed)
            urgency += (int32_t)random_below(&random, URGENCY_NOISE);
        /* R10: a change of direction is dear, so all of one direction go first. */
        if (!component->dependent && stream->receivers->mode % MODE_LATE == 1)
            urgency += HEAD_START + URGENCY_NOISE;
        ranks[s] = -urgency;
    }
    first_fit_by_rank(work, attempt, ranks, draft);
}

const struct strategy strategy_first_fit = {
    .name = "first-fit",
    .run = run_first_fit,
    .seeded = true,
};
