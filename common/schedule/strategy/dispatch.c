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
#include <string.h>

#include "common/base/heap.h"
#include "common/base/random.h"
#include "common/schedule/timing/lengths.h"
#include "common/schedule/timing/ports.h"

/* What one receiver still needs of a delivery. The first tile of a pair stands for both. */
struct need {
    uint32_t piece;   /* the next */
    uint32_t address; /* where it is written */
    uint16_t tile;
    uint16_t place; /* among the part's receivers */
    int8_t route;
    uint8_t mode;
};

/* These lie in the order of the first offers, with all that a bid reads, to spare the cache. */
struct open_delivery {
    struct need *needs; /* those not yet met, by ascending tile */
    uint32_t need_count;
    uint32_t stream;
    int32_t chain;
    struct stream part;
};

struct listener_state {
    int32_t now;  /* the X from which it is free */
    int32_t load; /* items still to receive */
    int32_t lag;
    uint32_t next_address, mode; /* after its last receive */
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
    struct precedence *precedence; /* by stream */
    uint32_t *places;              /* by delivery as it was given: its place among the open ones */
    struct listener_state *listeners; /* by tile */
    struct sender_load *senders;      /* by tile */
    struct heap events;               /* each listener with offers is there, at its next P */
    struct receiver *company;         /* room for a copy's receivers */
    int32_t least_tolerance;
    uint32_t reach;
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
    tile &= ~(uint32_t)delivery->part.paired;
    const struct need *need = delivery->needs;
    for (uint32_t size = delivery->need_count; size > 1; size -= size / 2)
        need += need[size / 2].tile <= tile ? size / 2 : 0;
    return delivery->need_count && need->tile == tile ? need : NULL;
}

static inline int32_t listener_ready(const struct listener_state *listener, uint32_t mode)
{
    return listener->now + mode_gap(listener->mode, mode, listener->lag);
}

/* The S from which a need's tile could listen, and so could its partner if the need is a pair's. */
static inline int32_t need_ready(const struct dispatch *d, const struct need *need)
{
    const struct listener_state *listener = &d->listeners[need->tile];
    int32_t ready = listener_ready(listener, need->mode);
    if (need->mode != MODE_UNPAIRED)
        ready = max_i32(ready, listener_ready(listener + 1, need->mode ^ MODE_LATE));
    return ready - need->route;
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
static float handicap(const struct dispatch *d, const struct bid *bid)
{
    int64_t urgency = d->senders[bid->delivery->part.source].whole + bid->delivery->chain;
    float cost = -URGENCY_WEIGHT * (float)urgency;
    if (bid->need->address != d->listeners[bid->need->tile].next_address)
        cost += d->attempt->tuning.word_price;
    return cost;
}

/* The first S from the bid's on that suits the sender, and all receivers that have no choice. */
static int32_t exact_start(struct dispatch *d, const struct bid *bid, struct piece piece)
{
    const struct stream *part = &bid->delivery->part;
    struct stream copy = *part;
    if (may_split(d->attempt, part)) {
        copy = empty_copy(d, part);
        add_to_copy(&copy, part, bid->need);
    }
    struct piece first = take_legal_part(&copy, &piece, NULL);
    return timetable_earliest(d->table, &copy, &first, bid->start);
}

/* Makes the bid the best if it is cheaper. The quickest ways to rule it out come first. */
static void weigh(struct dispatch *d, int32_t now, struct bid bid, struct bid *best)
{
    const struct stream *part = &bid.delivery->part;
    const struct piece *piece = &part->pieces[bid.need->piece];
    int32_t items = piece_items(part, piece), ready = now - bid.need->route;
    uint32_t company = bid.delivery->need_count - 1;
    float pressure = company ? sender_pressure(d, part, ready) : 0;
    float each = d->attempt->tuning.word_price + pressure * (float)items;
    float cost = handicap(d, &bid);
    d->draft->steps += 4;
    if (cost - each * (float)company >= best->cost)
        return;

    __builtin_prefetch(&part->receivers[bid.need->place]);
    bid.start = max_i32(need_ready(d, bid.need), timetable_send_floor(d->table, part));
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

/* In a large phase each offer is a miss in the cache, so they are all fetched at once. */
ALWAYS_INLINE void prefetch_offers(const struct dispatch *d, const uint32_t *first,
                                   const uint32_t *end)
{
    for (const uint32_t *offer = first; offer < end; offer++) {
        const struct open_delivery *delivery = &d->deliveries[*offer];
        __builtin_prefetch(&delivery->part.source);
        __builtin_prefetch(delivery->part.pieces);
        __builtin_prefetch(&delivery->needs[delivery->need_count / 2]);
        __builtin_prefetch(delivery->needs);
    }
}

/* Of a listener's first few offers. It drops those that it has since joined. */
static struct bid best_bid(struct dispatch *d, uint32_t tile)
{
    struct listener_state *listener = &d->listeners[tile];
    struct bid best = {.cost = INFINITY};
    uint32_t reach = d->reach;
    uint64_t most_steps = d->draft->steps + (uint64_t)STEPS_PER_BID * reach;
    prefetch_offers(d, listener->first,
                    listener->first + min_i64(reach, listener->end - listener->first));
    for (uint32_t *offer = listener->first;
         offer < listener->end && offer < listener->first + reach && d->draft->steps < most_steps;
         offer++) {
        struct open_delivery *delivery = &d->deliveries[*offer];
        const struct need *need = find_need(delivery, tile);
        if (need) {
            weigh(d, listener->now, (struct bid){.delivery = delivery, .need = need}, &best);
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
    const struct stream *part = &bid->delivery->part;
    if (!may_split(d->attempt, part))
        return true;
    int32_t gap = bid->start - need_ready(d, need);
    return &part->pieces[need->piece] == piece && gap >= 0 &&
           gap <= tolerance(d, need->tile, piece_items(part, piece), pressure) &&
           timetable_can_receive(d->table, piece, &part->receivers[need->place], 1U + part->paired,
                                 bid->start);
}

static uint32_t need_address(const struct dispatch *d, const struct stream *part,
                             const struct need *need)
{
    return write_address(d->attempt->problem->shape->phase, &part->pieces[need->piece],
                         &part->receivers[need->place]);
}

static void meet_need(struct dispatch *d, const struct bid *bid, struct need *need, bool own)
{
    const struct stream *part = &bid->delivery->part;
    const struct piece *piece = &part->pieces[need->piece++];
    int32_t items = piece_items(part, piece);
    for (uint32_t i = 0; i <= part->paired; i++) {
        const struct receiver *receiver = &part->receivers[need->place + i];
        struct listener_state *listener = &d->listeners[receiver->tile];
        /* One that had no choice keeps its place, and may yet fill the gap. */
        if (own || may_split(d->attempt, part)) {
            listener->now = bid->start + need->route + items;
            listener->mode = receiver->mode;
        }
        listener->load -= items;
        listener->next_address =
            part->paired ? 0 : need->address + piece->words * (uint32_t)WORD_BYTES;
    }
    if (need->piece < part->piece_count)
        need->address = need_address(d, part, need);
    d->senders[part->source].split -= items;
}

static void offer(struct dispatch *d, uint32_t index)
{
    const struct open_delivery *delivery = &d->deliveries[index];
    for (uint32_t r = 0; r < delivery->part.receiver_count; r++) {
        uint32_t tile = delivery->part.receivers[r].tile;
        struct listener_state *listener = &d->listeners[tile];
        if (listener->first == listener->end)
            wake(d, tile);
        *listener->end++ = index;
    }
}

static void offer_followers(struct dispatch *d, const struct stream *part)
{
    const struct problem *problem = d->attempt->problem;
    for (struct followers f = followers_of(problem, part); f.next != f.end; f.next++) {
        uint32_t follower = dependent_stream(problem, d->attempt->component, *f.next);
        if (!--d->precedence[follower].leaders)
            offer(d, d->places[follower]);
    }
}

static void accept(struct dispatch *d, const struct bid *bid)
{
    struct open_delivery *delivery = bid->delivery;
    const struct stream *part = &delivery->part;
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
    if (!kept)
        offer_followers(d, part);
}

static void serve(struct dispatch *d, struct event event)
{
    struct listener_state *listener = &d->listeners[event.id];
    listener->now = timetable_receiver_free(d->table, event.id, listener->now);
    if (listener->now + listener->lag <= event.time) {
        struct bid bid = best_bid(d, event.id);
        if (!bid.delivery)
            return;
        /* If nothing fits before what it has booked, it waits for those that will be free with it.
         */
        int32_t since =
            timetable_receiver_idle_since(d->table, event.id, bid.start + bid.need->route);
        if (since > listener->now)
            listener->now = since;
        else
            accept(d, &bid);
    }
    wake(d, event.id);
}

/*
 * All listeners get their offers in one order, so that they want the same messages at about the
 * same time. Each sender's are spread evenly over it, so that the first few are of many senders.
 */
static const uint64_t *order_offers(const struct dispatch *d, const struct delivery *deliveries,
                                    uint32_t count)
{
    struct work *work = d->table->work;
    uint32_t tile_count = d->attempt->problem->shape->phase->tile_count;
    uint32_t *totals = ZEROED(work, uint32_t, tile_count);
    uint32_t *seen = ZEROED(work, uint32_t, tile_count);
    uint64_t *order = NEW(work, uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        totals[deliveries[i].part->source]++;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t source = deliveries[i].part->source;
        uint64_t turn =
            (seen[source]++ + (random_mix(source + d->attempt->seed) >> 1)) % totals[source];
        order[i] = ((2 * turn + 1) << 31) / totals[source] << 32 | i;
    }
    sort_keys(order, count);
    return order;
}

/* Room for what the open deliveries point to, in blocks that can have huge pages. */
struct delivery_room {
    struct piece *pieces;
    struct receiver *receivers;
    struct need *needs;
    uint32_t *offers;
};

static struct delivery_room make_room(struct work *work, const struct delivery *deliveries,
                                      uint32_t count)
{
    size_t pieces = 0, receivers = 0;
    for (uint32_t i = 0; i < count; i++) {
        pieces += deliveries[i].part->piece_count;
        receivers += deliveries[i].part->receiver_count;
    }
    return (struct delivery_room){
        NEW(work, struct piece, pieces), NEW(work, struct receiver, receivers),
        NEW(work, struct need, receivers), NEW(work, uint32_t, receivers)};
}

/* Counts each listener's offers in `counts`. */
static struct open_delivery open_delivery(struct dispatch *d, struct delivery delivery,
                                          struct delivery_room *room, uint32_t *counts)
{
    struct stream part = *delivery.part;
    uint32_t count = (uint32_t)part.receiver_count >> part.paired;
    struct need *needs = room->needs;
    part.pieces = memcpy(room->pieces, part.pieces, part.piece_count * sizeof *part.pieces);
    part.receivers =
        memcpy(room->receivers, part.receivers, part.receiver_count * sizeof *part.receivers);
    room->needs += count;
    room->pieces += part.piece_count;
    room->receivers += part.receiver_count;
    for (uint32_t n = 0; n < count; n++) {
        uint16_t place = (uint16_t)(n << part.paired);
        struct receiver receiver = part.receivers[place];
        needs[n] = (struct need){0, 0, receiver.tile, place, receiver.route, receiver.mode};
        needs[n].address = need_address(d, &part, &needs[n]);
    }
    for (uint32_t r = 0; r < part.receiver_count; r++) {
        d->listeners[part.receivers[r].tile].load += part.items;
        counts[part.receivers[r].tile]++;
    }
    d->senders[part.source].whole += part.items;
    d->senders[part.source].split += (int64_t)part.items * count;
    return (struct open_delivery){needs, count, delivery.stream,
                                  d->precedence[delivery.stream].chain, part};
}

static void open_deliveries(struct dispatch *d, const struct delivery *deliveries, uint32_t count)
{
    struct work *work = d->table->work;
    const struct component *component = d->attempt->component;
    const uint64_t *order = order_offers(d, deliveries, count);
    struct delivery_room room = make_room(work, deliveries, count);
    uint32_t *counts = ZEROED(work, uint32_t, d->attempt->problem->shape->phase->tile_count);
    for (uint32_t i = 0; i < count; i++) {
        d->places[(uint32_t)order[i]] = i;
        d->deliveries[i] = open_delivery(d, deliveries[(uint32_t)order[i]], &room, counts);
    }
    for (uint32_t t = 0; t < component->tile_count; t++) {
        uint32_t tile = component->tiles[t];
        struct listener_state *listener = &d->listeners[tile];
        listener->now = 1; /* R3 */
        listener->mode = MODE_IDLE;
        listener->lag = d->attempt->problem->sites[tile].lag;
        listener->first = listener->end = room.offers;
        room.offers += counts[tile];
    }
    for (uint32_t i = 0; i < count; i++)
        if (!d->precedence[d->deliveries[i].stream].leaders)
            offer(d, i);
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
        .places = NEW(work, uint32_t, count),
        .precedence = find_precedence(work, attempt),
        .listeners = ZEROED(work, struct listener_state, tile_count),
        .senders = ZEROED(work, struct sender_load, tile_count),
        .company = NEW(work, struct receiver, tile_count),
        .least_tolerance = LEAST_TOLERANCE,
        .reach = attempt->tuning.reach,
    };
    /* Its offers no longer fit in the cache, so each costs more. */
    if (attempt->component->receive_count > HUGE_COMPONENT)
        d.reach = min_u32(d.reach, HUGE_REACH);
    if (attempt->seed)
        d.least_tolerance += (int32_t)random_below(&random, TOLERANCE_NOISE);
    open_deliveries(&d, deliveries, count);
    for (struct event event; table->horizon <= attempt->limit && heap_pop(&d.events, &event);) {
        work_poll(work);
        if ((int64_t)event.time + d.listeners[event.id].load > attempt->limit) {
            table->horizon = GAVE_UP;
            return;
        }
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
