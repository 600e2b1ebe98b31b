/*
 * The reorder strategy, for a few multicasts that are in each other's way under R7. It moves each,
 * whole, to every place in the order, reverses every stretch, and keeps what helps. So it sees what
 * a greedy choice cannot, such as which stream had better go last.
 */
#include <string.h>

#include "common/schedule/strategy/strategy.h"
#include "common/schedule/timing/ports.h"

struct order {
    uint8_t streams[MOST_REORDERED];
    int32_t horizon;
    int64_t free_sum; /* over the receiving ports, to tell equal horizons apart */
    int64_t words;
};

struct reorderer {
    struct work *work;
    const struct attempt *attempt;
    struct ports ports;
    uint64_t steps;
};

/* It stops once past `limit`. */
static struct order timed(struct reorderer *reorderer, struct order order, int32_t limit)
{
    const struct component *component = reorderer->attempt->component;
    struct ports *ports = &reorderer->ports;
    ports->horizon = 0;
    ports->words = 0;
    for (uint32_t t = 0; t < component->tile_count; t++)
        ports_reset_tile(ports, component->tiles[t]);
    for (uint32_t s = 0; s < component->stream_count; s++) {
        const struct stream *stream = &component->streams[order.streams[s]];
        for (uint32_t i = 0; i < stream->piece_count && ports->horizon <= limit; i++)
            ports_append(ports, stream, &stream->pieces[i]);
    }
    order.horizon = ports->horizon;
    order.words = ports->words;
    order.free_sum = 0;
    for (uint32_t t = 0; t < component->tile_count; t++)
        order.free_sum += ports->tiles[component->tiles[t]].receive_free;
    reorderer->steps += component->receive_count;
    return order;
}

/* True if `order` has replaced `best`. */
static bool keep_better(struct order *best, struct order order)
{
    bool better = order.horizon < best->horizon ||
                  (order.horizon == best->horizon && order.free_sum < best->free_sum);
    if (better)
        *best = order;
    return better;
}

static struct order with_move(struct order order, uint32_t from, uint32_t to)
{
    uint8_t moved = order.streams[from];
    if (from < to)
        memmove(&order.streams[from], &order.streams[from + 1], to - from);
    else
        memmove(&order.streams[to + 1], &order.streams[to], from - to);
    order.streams[to] = moved;
    return order;
}

static struct order with_reversal(struct order order, uint32_t first, uint32_t last)
{
    for (; first < last; first++, last--) {
        uint8_t stream = order.streams[first];
        order.streams[first] = order.streams[last];
        order.streams[last] = stream;
    }
    return order;
}

static bool goes_on(const struct reorderer *reorderer, const struct order *best)
{
    return reorderer->steps < REORDER_STEPS && best->horizon > reorderer->attempt->good_enough;
}

static bool try_order(struct reorderer *reorderer, struct order *best, struct order order)
{
    return keep_better(best, timed(reorderer, order, min_i32(best->horizon, MAX_HORIZON)));
}

/* One pass over all changes. False if none helped. */
static bool improve(struct reorderer *reorderer, struct order *best)
{
    uint32_t count = reorderer->attempt->component->stream_count;
    bool improved = false;
    for (uint32_t from = 0; from < count && goes_on(reorderer, best); from++) {
        struct order base = *best;
        work_poll(reorderer->work);
        for (uint32_t to = 0; to < count; to++) {
            if (to != from)
                improved |= try_order(reorderer, best, with_move(base, from, to));
            if (to > from + 1)
                improved |= try_order(reorderer, best, with_reversal(base, from, to));
        }
    }
    return improved;
}

static void run_reorder(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    const struct component *component = attempt->component;
    struct reorderer reorderer = {work, attempt, ports_create(work, attempt->problem->shape), 0};
    struct order best = {0};
    for (uint32_t s = 0; s < component->stream_count; s++)
        best.streams[s] = (uint8_t)s;
    best = timed(&reorderer, best, MAX_HORIZON);
    for (int pass = 0; pass < REORDER_PASSES && improve(&reorderer, &best); pass++)
        continue;
    draft->steps = reorderer.steps;
    for (uint32_t s = 0; s < component->stream_count; s++)
        draft_add(work, draft, best.streams[s], component->streams[best.streams[s]].items);
    draft->horizon = best.horizon;
    draft->words = best.words;
}

static bool suits(const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    uint64_t count = component->stream_count;
    return !component->dependent && component->multicast && component->contested && count > 1 &&
           count <= MOST_REORDERED && count * count * component->receive_count <= REORDER_STEPS / 2;
}

const struct strategy strategy_reorder = {
    .name = "reorder",
    .run = run_reorder,
    .suits = suits,
};
