/*
 * The dispatch strategy, which splits multicasts by receivers.
 *
 * The receiver that is furthest behind chooses its next message, and takes along those of the
 * message's other receivers that are free at about the same time. The rest get a later copy.
 *
 * A copy costs the sender time, and joining one costs a receiver a gap. So a receiver tolerates a
 * longer gap the more slack it has, and the less time the sender has for further copies.
 */
#include "common/schedule/strategy/dispatch.h"

#include <math.h>

#include "common/base/heap.h"
#include "common/base/random.h"
#include "common/schedule/timing/lengths.h"

/* What one receiver still needs of a delivery. The first tile of a pair stands for both. */
struct need {
    uint32_t piece; /* the next */
    uint16_t tile;
    uint16_t place; /* among the part's receivers */
    int32_t route;
};

struct open_delivery {
    const struct stream *part;
    struct need *needs; /* those not yet met, by ascending tile */
    uint32_t need_count;
    uint32_t stream;
};

struct listener_state {
    int32_t now;  /* the X from which it is free */
    int32_t load; /* items still to receive */
    int32_t lag;
    uint32_t next_address;
    uint32_t *first, *end; /* the deliveries on offer to it, and some that it no longer needs */
};

/* Items still to send. */
struct sender_load {
    int64_t whole, split; /* if no multicast is split any further, and if all go as unicasts */
};

struct dispatch {
    const struct attempt *attempt;
    struct timetable *table;
    struct draft *draft;
    struct open_delivery *deliveries;
    struct precedence *precedence;    /* by stream */
    struct listener_state *listeners; /* by tile */
    struct sender_load *senders;      /* by tile */
    struct heap events;               /* each listener with offers is there, at its next P */
    struct receiver *company;         /* room for a copy's receivers */
    int32_t least_tolerance;
};

struct bid {
    struct open_delivery *delivery;
    const struct need *need;
    int32_t start;
    float cost; /* in cycles lost by the listener */
};

static void wake(struct dispatch *d, uint32_t tile)
{
    heap_push(d->table->work, &d->events, d->listeners[tile].now + d->listeners[tile].lag, tile);
}

static inline const struct need *find_need(const struct open_delivery *delivery, uint32_t tile)
{
    const struct need *need = delivery->needs;
    for (uint32_t size = delivery->need_count; size > 1; size -= size / 2)
        need += need[size / 2].tile <= tile ? size / 2 : 0;
    return delivery->need_count && need->tile == tile ? need : NULL;
}

/* The S from which a need's tile could listen. */
static inline int32_t need_ready(const struct dispatch *d, const struct need *need)
{
    return d->listeners[need->tile].now - need->route;
}

/* From 0, if the sender has the time to send everything as unicasts, up to 1. */
static float sender_pressure(const struct dispatch *d, const struct stream *part, int32_t start)
{
    const struct sender_load *load = &d->senders[part->source];
    float time = (float)max_i64(d->attempt->target - start, load->whole + 1);
    float pressure = ((float)load->split / time - EASY_SENDING) * PRESSURE_SLOPE;
    if (pressure < 0)
        return 0;
    return pressure < 1 ? pressure : 1;
}

/* The gap that a tile can afford before a message: its share of the slack, and more if pressed. */
static inline int32_t tolerance(const struct dispatch *d, uint32_t tile, int32_t items,
                                float pressure)
{
    const struct listener_state *listener = &d->listeners[tile];
    int64_t slack = (int64_t)d->attempt->target - listener->now - listener->lag - listener->load;
    float share = slack > 0 ? (float)slack / (float)listener->load : 0;
    return d->least_tolerance + (int32_t)((float)items * (share + pressure));
}

static struct stream empty_copy(const struct dispatch *d, const struct stream *part)
{
    struct stream copy = *part;
    copy.receivers = d->company;
    copy.receiver_count = 0;
    return copy;
}

static void add_to_copy(struct stream *copy, const struct stream *part, const struct need *need)
{
    for (uint32_t i = 0; i <= part->paired; i++)
        copy->receivers[copy->receiver_count++] = part->receivers[need->place + i];
}

/* Counts the others that would join, and delays the bid for those that are nearly free. */
static uint32_t count_company(struct dispatch *d, struct bid *bid, int32_t items, float pressure)
{
    const struct open_delivery *delivery = bid->delivery;
    int32_t earliest = bid->start;
    int32_t latest = max_i32(earliest, need_ready(d, bid->need) +
                                           tolerance(d, bid->need->tile, items, pressure) / 2);
    uint32_t count = 0;
    for (const struct need *other = delivery->needs; other < delivery->needs + delivery->need_count;
         other++) {
        int32_t ready = need_ready(d, other);
        if (ready > latest || other == bid->need || other->piece != bid->need->piece ||
            earliest - ready > tolerance(d, other->tile, items, pressure))
            continue;
        count++;
        bid->start = max_i32(bid->start, ready);
    }
    d->draft->steps += delivery->need_count;
    return count;
}

/* What counts for or against a bid, apart from its time and its company. */
static float handicap(const struct dispatch *d, const struct bid *bid, const struct piece *piece)
{
    const struct stream *part = bid->delivery->part;
    int64_t urgency = d->senders[part->source].whole + d->precedence[bid->delivery->stream].chain;
    float cost = -URGENCY_WEIGHT * (float)urgency;
    uint32_t address =
        write_address(d->attempt->problem->shape->phase, piece, &part->receivers[bid->need->place]);
    if (address != d->listeners[bid->need->tile].next_address)
        cost += d->attempt->tuning.word_price;
    return cost;
}

/* The first S from the bid's on that suits the sender, and all receivers that have no choice. */
static int32_t exact_start(struct dispatch *d, const struct bid *bid, struct piece piece)
{
    const struct stream *part = bid->delivery->part;
    struct stream copy = *part;
    if (may_split(d->attempt, part)) {
        copy = empty_copy(d, part);
        add_to_copy(&copy, part, bid->need);
    }
    struct piece first = take_legal_part(&copy, &piece, NULL);
    return timetable_earliest(d->table, &copy, &first, bid->start);
}

/* Makes the bid the best if it is cheaper. The quickest ways to rule it out come first. */
static void weigh(struct dispatch *d, struct bid bid, struct bid *best)
{
    const struct stream *part = bid.delivery->part;
    const struct piece *piece = &part->pieces[bid.need->piece];
    int32_t items = piece_items(part, piece), ready = need_ready(d, bid.need);
    uint32_t company = bid.delivery->need_count - 1;
    float pressure = company ? sender_pressure(d, part, ready) : 0;
    float each = d->attempt->tuning.word_price + pressure * (float)items;
    float cost = handicap(d, &bid, piece);
    d->draft->steps += 4;
    if (cost - each * (float)company >= best->cost)
        return;

    bid.start = max_i32(ready, timetable_send_floor(d->table, part));
    bid.start = timetable_send_gap(d->table, part, piece, bid.start);
    if (cost + (float)(bid.start - ready) - each * (float)company >= best->cost)
        return;

    if (company && may_split(d->attempt, part))
        company = count_company(d, &bid, items, pressure);
    cost -= each * (float)company;
    if (cost + (float)(bid.start - ready) >= best->cost)
        return;

    bid.start = exact_start(d, &bid, *piece);
    bid.cost = cost + (float)(bid.start - ready);
    if (bid.cost < best->cost)
        *best = bid;
}

/* Of a listener's first few offers. It drops those that it has since joined. */
static struct bid best_bid(struct dispatch *d, uint32_t tile)
{
    struct listener_state *listener = &d->listeners[tile];
    struct bid best = {.cost = INFINITY};
    uint32_t reach = d->attempt->tuning.reach;
    uint64_t most_steps = d->draft->steps + (uint64_t)STEPS_PER_BID * reach;
    for (uint32_t *offer = listener->first;
         offer < listener->end && offer < listener->first + reach && d->draft->steps < most_steps;
         offer++) {
        struct open_delivery *delivery = &d->deliveries[*offer];
        const struct need *need = find_need(delivery, tile);
        if (need) {
            weigh(d, (struct bid){.delivery = delivery, .need = need}, &best);
            continue;
        }
        for (uint32_t *at = offer; at > listener->first; at--)
            at[0] = at[-1];
        listener->first++;
    }
    return best;
}

static bool joins(struct dispatch *d, const struct bid *bid, const struct need *need,
                  const struct piece *piece, float pressure)
{
    const struct stream *part = bid->delivery->part;
    if (!may_split(d->attempt, part))
        return true;
    int32_t gap = bid->start - need_ready(d, need);
    return &part->pieces[need->piece] == piece && gap >= 0 &&
           gap <= tolerance(d, need->tile, piece_items(part, piece), pressure) &&
           timetable_can_receive(d->table, piece, &part->receivers[need->place], 1U + part->paired,
                                 bid->start);
}

static void meet_need(struct dispatch *d, const struct bid *bid, struct need *need, bool own)
{
    const struct stream *part = bid->delivery->part;
    const struct piece *piece = &part->pieces[need->piece++];
    struct listener_state *listener = &d->listeners[need->tile];
    int32_t items = piece_items(part, piece);
    /* One that had no choice keeps its place, and may yet fill the gap. */
    if (own || may_split(d->attempt, part))
        listener->now = bid->start + need->route + items;
    listener->load -= items;
    listener->next_address =
        write_address(d->attempt->problem->shape->phase, piece, &part->receivers[need->place]) +
        piece->words * (uint32_t)WORD_BYTES;
    d->senders[part->source].split -= items;
}

static void accept(struct dispatch *d, const struct bid *bid)
{
    struct open_delivery *delivery = bid->delivery;
    const struct stream *part = delivery->part;
    uint32_t number = bid->need->piece, kept = 0;
    const struct piece *piece = &part->pieces[number];
    float pressure = sender_pressure(d, part, bid->start);
    struct stream copy = empty_copy(d, part);
    bool last_copy = true;
    for (struct need *need = delivery->needs; need < delivery->needs + delivery->need_count;
         need++) {
        if (need == bid->need || joins(d, bid, need, piece, pressure)) {
            add_to_copy(&copy, part, need);
            meet_need(d, bid, need, need == bid->need);
        }
        last_copy &= need->piece > number;
        if (need->piece < part->piece_count)
            delivery->needs[kept++] = *need;
    }
    d->draft->steps += delivery->need_count;
    delivery->need_count = kept;
    if (last_copy)
        d->senders[part->source].whole -= piece_items(part, piece);
    book_piece(d->table, d->draft, delivery->stream, &copy, *piece, bid->start);
}

static void offer(struct dispatch *d, uint32_t index)
{
    const struct open_delivery *delivery = &d->deliveries[index];
    for (uint32_t n = 0; n < delivery->need_count; n++) {
        struct listener_state *listener = &d->listeners[delivery->needs[n].tile];
        if (listener->first == listener->end)
            wake(d, delivery->needs[n].tile);
        *listener->end++ = index;
    }
}

static void offer_followers(struct dispatch *d, const struct stream *part)
{
    const struct problem *problem = d->attempt->problem;
    for (struct followers f = followers_of(problem, part); f.next != f.end; f.next++) {
        uint32_t follower = dependent_stream(problem, d->attempt->component, *f.next);
        if (!--d->precedence[follower].leaders)
            offer(d, follower);
    }
}

static void serve(struct dispatch *d, struct event event)
{
    struct listener_state *listener = &d->listeners[event.id];
    listener->now = timetable_receiver_free(d->table, event.id, listener->now);
    if (listener->now + listener->lag <= event.time) {
        struct bid bid = best_bid(d, event.id);
        if (!bid.delivery)
            return;
        accept(d, &bid);
        if (!bid.delivery->need_count)
            offer_followers(d, bid.delivery->part);
    }
    wake(d, event.id);
}

/* Counts each listener's needs in `counts`. */
static struct open_delivery open_delivery(struct dispatch *d, struct delivery delivery,
                                          uint32_t *counts)
{
    const struct stream *part = delivery.part;
    uint32_t count = part->receiver_count >> part->paired;
    struct need *needs = NEW(d->table->work, struct need, count);
    for (uint32_t n = 0; n < count; n++) {
        const struct receiver *receiver = &part->receivers[n << part->paired];
        needs[n] = (struct need){0, receiver->tile, (uint16_t)(n << part->paired), receiver->route};
        d->listeners[receiver->tile].load += part->items;
        counts[receiver->tile]++;
    }
    d->senders[part->source].whole += part->items;
    d->senders[part->source].split += (int64_t)part->items * count;
    return (struct open_delivery){part, needs, count, delivery.stream};
}

static void open_deliveries(struct dispatch *d, const struct delivery *deliveries, uint32_t count)
{
    struct work *work = d->table->work;
    const struct component *component = d->attempt->component;
    uint32_t *counts = ZEROED(work, uint32_t, d->attempt->problem->shape->phase->tile_count);
    for (uint32_t i = 0; i < count; i++)
        d->deliveries[i] = open_delivery(d, deliveries[i], counts);
    for (uint32_t t = 0; t < component->tile_count; t++) {
        uint32_t tile = component->tiles[t];
        struct listener_state *listener = &d->listeners[tile];
        listener->now = 1; /* R3 */
        listener->lag = d->attempt->problem->sites[tile].lag;
        listener->first = listener->end = NEW(work, uint32_t, counts[tile]);
    }
}

/*
 * All listeners get their offers in one order, so that they want the same messages at about the
 * same time. Each sender's are spread evenly over it, so that the first few are of many senders.
 */
static void make_first_offers(struct dispatch *d, uint32_t count)
{
    struct work *work = d->table->work;
    uint32_t tile_count = d->attempt->problem->shape->phase->tile_count;
    uint32_t *totals = ZEROED(work, uint32_t, tile_count);
    uint32_t *seen = ZEROED(work, uint32_t, tile_count);
    uint64_t *order = NEW(work, uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        totals[d->deliveries[i].part->source]++;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t source = d->deliveries[i].part->source;
        uint64_t turn =
            (seen[source]++ + (random_mix(source + d->attempt->seed) >> 1)) % totals[source];
        order[i] = ((2 * turn + 1) << 31) / totals[source] << 32 | i;
    }
    sort_keys(order, count);
    for (uint32_t i = 0; i < count; i++)
        if (!d->precedence[d->deliveries[(uint32_t)order[i]].stream].leaders)
            offer(d, (uint32_t)order[i]);
}

void dispatch_deliveries(struct timetable *table, const struct attempt *attempt,
                         const struct delivery *deliveries, uint32_t count, struct draft *draft)
{
    struct work *work = table->work;
    uint32_t tile_count = attempt->problem->shape->phase->tile_count;
    uint64_t random = attempt->seed;
    struct dispatch d = {
        .attempt = attempt,
        .table = table,
        .draft = draft,
        .deliveries = NEW(work, struct open_delivery, count),
        .precedence = find_precedence(work, attempt),
        .listeners = ZEROED(work, struct listener_state, tile_count),
        .senders = ZEROED(work, struct sender_load, tile_count),
        .company = NEW(work, struct receiver, tile_count),
        .least_tolerance = LEAST_TOLERANCE,
    };
    if (attempt->seed)
        d.least_tolerance += (int32_t)random_below(&random, TOLERANCE_NOISE);
    open_deliveries(&d, deliveries, count);
    make_first_offers(&d, count);
    for (struct event event; table->horizon <= attempt->limit && heap_pop(&d.events, &event);) {
        work_poll(work);
        serve(&d, event);
    }
}

static void run_dispatch(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    const struct component *component = attempt->component;
    struct timetable table = booking_begin(work, attempt);
    struct delivery *deliveries = NEW(work, struct delivery, component->stream_count);
    for (uint32_t s = 0; s < component->stream_count; s++)
        deliveries[s] = (struct delivery){&component->streams[s], s};
    dispatch_deliveries(&table, attempt, deliveries, component->stream_count, draft);
    booking_end(&table, draft);
}

static bool suits(const struct attempt *attempt)
{
    return attempt->component->divisible && !attempt->keep_transfers;
}

const struct strategy strategy_dispatch = {
    .name = "dispatch",
    .run = run_dispatch,
    .suits = suits,
    .usual = {.word_price = 1, .reach = DISPATCH_REACH},
    .seeded = true,
};
