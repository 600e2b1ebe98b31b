/*
 * A plan has its messages in trains: one after another, for transfers that follow one another, from
 * one tile to another. Only trains are sorted by tile. A tile's messages are fetched just before
 * its row is written, so they never lie in memory for the whole phase.
 */
#include "common/schedule/encode/traffic.h"

#include <stdlib.h>
#include <string.h>

#include "common/machine/instruction.h"
#include "common/schedule/problem/problem.h"
#include "common/snapshot/series.h"

enum { SPAN_MESSAGES = UINT16_MAX }; /* searched for trains by one task; no train is longer */
enum { MESSAGES_AHEAD = 128, TRAINS_AHEAD = 8, MOST_PREFETCHED = 48 };
enum { MAX_INSERTION = MAX_ROUTE - MIN_ROUTE };

/* Any one message, or several that are unpaired and whose transfers are simple. */
struct train {
    uint32_t message;
    uint32_t read, write; /* the first transfer's first source and first destination */
    uint16_t count, source;
    uint16_t destination_count, first_tile;
    bool has_form;
};

/* A train, as its sender or one of its receivers sees it. */
struct train_end {
    uint32_t message;
    uint32_t address; /* the first message's, among the phase's sources or its destinations */
    uint16_t count;
    union {
        uint16_t sctl;   /* for the sender */
        uint16_t source; /* for a receiver */
    };
};

/* Tile t has items[starts[t]] up to items[starts[t + 1]], in the plan's order. */
struct train_ends {
    struct train_end *items;
    uint32_t *starts;
    uint32_t *messages; /* by tile */
};

struct message_index {
    const struct plan *plan;
    const struct phase *phase;
    const struct site *sites;
    struct span_trains {
        struct train *items;
        uint32_t count;
    } * spans;
    struct train_ends sends, receives;
    int32_t *lent_until; /* by tile */
};

/* Messages jump about in the phase, so their transfers are fetched some way ahead. */
ALWAYS_INLINE void prefetch_transfer(const struct phase *phase, const struct message *next,
                                     const struct message *end)
{
    if (end - next > MESSAGES_AHEAD)
        __builtin_prefetch(&phase->transfers[next[MESSAGES_AHEAD].transfer]);
    if (end - next > MESSAGES_AHEAD / 2)
        __builtin_prefetch(
            &phase->destination_tiles[phase->transfers[next[MESSAGES_AHEAD / 2].transfer]
                                          .first_destination]);
}

static uint32_t train_length(const struct phase *phase, const struct message *first,
                             const struct message *end)
{
    const struct transfer *transfers = &phase->transfers[first->transfer];
    const uint16_t *tiles = &phase->destination_tiles[transfers->first_destination];
    uint32_t count = 1;
    prefetch_transfer(phase, first, end);
    if (first->form || !transfer_is_simple(transfers))
        return count;
    for (const struct message *next = first + 1; next < end; next++, count++) {
        if (next->transfer != first->transfer + count || next->form ||
            !transfer_is_simple(&transfers[count]) ||
            transfers[count].source != transfers->source || tiles[count] != tiles[0])
            break;
        prefetch_transfer(phase, next, end);
    }
    return count;
}

static void find_trains(struct work *work, void *argument, size_t span)
{
    struct message_index *index = argument;
    const struct message *messages = index->plan->messages;
    uint32_t next = (uint32_t)span * SPAN_MESSAGES, count = 0;
    uint32_t end = next + min_u32(index->plan->message_count - next, SPAN_MESSAGES);
    struct train *trains = NEW(work, struct train, end - next);
    for (; next < end; next += trains[count++].count) {
        const struct transfer *transfer = &index->phase->transfers[messages[next].transfer];
        trains[count] = (struct train){
            .message = next,
            .read = transfer->first_source,
            .write = transfer->first_destination,
            .count = (uint16_t)train_length(index->phase, messages + next, messages + end),
            .source = transfer->source,
            .destination_count = transfer->destination_count,
            .first_tile = index->phase->destination_tiles[transfer->first_destination],
            .has_form = messages[next].form,
        };
    }
    index->spans[span] =
        (struct span_trains){work_copy(work, &work->kept, trains, count * sizeof *trains), count};
}

static struct audience train_audience(const struct message_index *index, const struct train *train)
{
    if (!train->has_form)
        return (struct audience){train->write, train->destination_count, NULL};
    return message_audience(index->plan, index->phase, &index->plan->messages[train->message]);
}

static inline uint32_t receiver_tile(const struct message_index *index, const struct train *train,
                                     uint32_t destination)
{
    return train->destination_count == 1 ? train->first_tile
                                         : index->phase->destination_tiles[destination];
}

/* Counted two places up, so that filling leaves each tile's start in its own place. */
static void count_end(struct train_ends ends, uint32_t tile, uint32_t messages)
{
    ends.starts[tile + 2]++;
    ends.messages[tile] += messages;
}

static void add_end(struct train_ends ends, uint32_t tile, struct train_end end)
{
    ends.items[ends.starts[tile + 1]++] = end;
}

static void count_train(const struct message_index *index, const struct train *train)
{
    struct audience audience = train_audience(index, train);
    count_end(index->sends, train->source, train->count);
    for (uint32_t r = 0; r < audience.count; r++)
        count_end(index->receives, receiver_tile(index, train, audience_destination(audience, r)),
                  train->count);
}

/* R2 and R9 */
static uint16_t choose_sctl(const struct message_index *index, const struct train *train,
                            struct audience audience, bool paired)
{
    uint32_t source = train->source,
             tile = receiver_tile(index, train, audience_destination(audience, 0));
    bool directed = paired ? audience.count == 2 && tile / 2 != source / 2 : audience.count == 1;
    uint32_t sctl = directed ? site_direction(index->sites[source], index->sites[tile]) : SCTL_BOTH;
    return (uint16_t)(sctl + (paired ? SCTL_PAIRED : 0));
}

static void add_train(const struct message_index *index, const struct train *train)
{
    const struct message *message = &index->plan->messages[train->message];
    struct audience audience = train_audience(index, train);
    bool paired = train->has_form && message->form & MESSAGE_PAIRED;
    struct train_end end = {train->message, train->read, train->count,
                            .sctl = choose_sctl(index, train, audience, paired)};
    add_end(index->sends, train->source, end);
    if (paired)
        index->lent_until[tile_partner(train->source)] = message->start + message->words / 2;
    end.source = train->source;
    for (uint32_t r = 0; r < audience.count; r++) {
        end.address = audience_destination(audience, r);
        add_end(index->receives, receiver_tile(index, train, end.address), end);
    }
}

static struct train_ends begin_ends(struct work *work, uint32_t tile_count)
{
    return (struct train_ends){.starts = ZEROED(work, uint32_t, tile_count + 2),
                               .messages = ZEROED(work, uint32_t, tile_count)};
}

static void allocate_ends(struct work *work, struct train_ends *ends, uint32_t tile_count)
{
    for (uint32_t tile = 0; tile < tile_count; tile++)
        ends->starts[tile + 2] += ends->starts[tile + 1];
    size_t count = ends->starts[tile_count + 1];
    ends->items = NEW(work, struct train_end, count + TRAINS_AHEAD);
    memset(ends->items + count, 0, TRAINS_AHEAD * sizeof *ends->items); /* for take_end */
}

struct message_index *message_index_create(struct work *work, const struct plan *plan,
                                           const struct phase *phase)
{
    size_t span_count = ((size_t)plan->message_count + SPAN_MESSAGES - 1) / SPAN_MESSAGES;
    struct message_index *index = NEW(work, struct message_index, 1);
    *index = (struct message_index){
        .plan = plan,
        .phase = phase,
        .sites = chip_sites(work, phase->tile_count),
        .spans = NEW(work, struct span_trains, span_count),
        .sends = begin_ends(work, phase->tile_count),
        .receives = begin_ends(work, phase->tile_count),
        .lent_until = ZEROED(work, int32_t, phase->tile_count),
    };
    work_spread(work, span_count, find_trains, index);
    for (const struct span_trains *span = index->spans; span < index->spans + span_count; span++)
        for (uint32_t i = 0; i < span->count; i++)
            count_train(index, &span->items[i]);
    allocate_ends(work, &index->sends, phase->tile_count);
    allocate_ends(work, &index->receives, phase->tile_count);
    work_poll(work);
    for (const struct span_trains *span = index->spans; span < index->spans + span_count; span++)
        for (uint32_t i = 0; i < span->count; i++)
            add_train(index, &span->items[i]);
    return index;
}

uint32_t message_index_count(const struct message_index *index, uint32_t tile)
{
    return index->sends.messages[tile] + index->receives.messages[tile];
}

/* Returns `*next`, and begins to fetch what a later one names, of this tile or the next. */
ALWAYS_INLINE struct train_end take_end(const struct train_end *next,
                                        const struct message *messages, const uint32_t *addresses)
{
    struct train_end ahead = next[TRAINS_AHEAD];
    if (ahead.count > 1) {
        size_t count = min_u32(ahead.count, MOST_PREFETCHED);
        prefetch_bytes(&messages[ahead.message], count * sizeof *messages);
        prefetch_bytes(&addresses[ahead.address], count * sizeof *addresses);
    } else {
        __builtin_prefetch(&messages[ahead.message]);
        __builtin_prefetch(&addresses[ahead.address]);
    }
    return *next;
}

__attribute__((noinline)) static void gather_sends(const struct message_index *index, uint32_t tile,
                                                   struct row_send *next)
{
    const uint32_t *addresses = index->phase->source_addresses;
    const struct train_end *trains = index->sends.items,
                           *end = trains + index->sends.starts[tile + 1];
    for (trains += index->sends.starts[tile]; trains < end; trains++) {
        struct train_end train = take_end(trains, index->plan->messages, addresses);
        const struct message *messages = &index->plan->messages[train.message];
        const uint32_t *address = &addresses[train.address];
        bool paired = train.sctl & SCTL_PAIRED;
        for (size_t k = 0; k < train.count; k++)
            *next++ = (struct row_send){
                .start = messages[k].start,
                .item = (address[k] / WORD_BYTES + messages[k].offset) >> paired,
                .transfer = messages[k].transfer,
                .items = (uint16_t)(messages[k].words >> paired),
                .sctl = train.sctl,
            };
    }
}

/* Nearly every receive of a multicast is one of these, and spares a train's setting up. */
ALWAYS_INLINE struct row_receive lone_receive(const struct message *message, uint32_t address,
                                              struct site from, struct site to)
{
    return (struct row_receive){
        .select = message->start + site_route(from, to),
        .target = address / WORD_BYTES + message->offset,
        .items = message->words,
        .mux = (uint16_t)from.physical,
    };
}

/* Returns whether any is paired. */
__attribute__((noinline)) static bool gather_receives(const struct message_index *index,
                                                      uint32_t tile, struct row_receive *next)
{
    const uint32_t *addresses = index->phase->destination_addresses;
    const struct site *sites = index->sites;
    const struct site here = sites[tile];
    bool any_paired = false;
    const struct train_end *trains = index->receives.items,
                           *end = trains + index->receives.starts[tile + 1];
    for (trains += index->receives.starts[tile]; trains < end; trains++) {
        struct train_end train = take_end(trains, index->plan->messages, addresses);
        const struct message *messages = &index->plan->messages[train.message];
        const uint32_t *address = &addresses[train.address];
        bool paired = messages->form & MESSAGE_PAIRED;
        if (train.count == 1 && !paired) {
            *next++ = lone_receive(messages, *address, sites[train.source], here);
            continue;
        }
        struct receiver receiver = {.tile = (uint16_t)tile};
        receiver_locate(&receiver, sites, train.source, paired);
        uint32_t mode = (uint32_t)receiver.mode << TARGET_MODE_SHIFT;
        int mux = sites[train.source].physical;
        if (paired) {
            mux = MUX_PAIRED + (mux ^ (here.physical & 2));
            any_paired = true;
        }
        for (size_t k = 0; k < train.count; k++)
            *next++ = (struct row_receive){
                .select = messages[k].start + receiver.route,
                .target = (address[k] / WORD_BYTES + messages[k].offset) | mode,
                .items = (uint16_t)(messages[k].words >> paired),
                .mux = (uint16_t)mux,
            };
    }
    return any_paired;
}

static int compare_receives(const void *left, const void *right)
{
    const struct row_receive *a = left, *b = right;
    return (a->select > b->select) - (a->select < b->select);
}

/* A plan has each tile's sends in the order of time. Routes differ, so its receives only nearly. */
static void order_receives(struct row_receive *receives, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        if (receives[i - 1].select <= receives[i].select)
            continue;
        struct row_receive receive = receives[i];
        if (i > MAX_INSERTION && receives[i - MAX_INSERTION].select > receive.select) {
            qsort(receives, count, sizeof *receives, compare_receives);
            return;
        }
        uint32_t place = i;
        for (; place > 0 && receives[place - 1].select > receive.select; place--)
            receives[place] = receives[place - 1];
        receives[place] = receive;
    }
}

/* A lone unicast goes to pointer 0 of its own base, so that more rows can be shared. */
static uint32_t take_incoming_base(const struct message_index *index, uint32_t tile,
                                   struct row_receive *receive)
{
    if (index->receives.messages[tile] != 1)
        return 0;
    const struct message *message =
        &index->plan->messages[index->receives.items[index->receives.starts[tile]].message];
    if (message->form & MESSAGE_PAIRED ||
        index->phase->transfers[message->transfer].destination_count != 1)
        return 0;
    uint32_t base = receive->target * WORD_BYTES;
    receive->target = 0;
    return base;
}

struct row_traffic gather_traffic(struct work *work, const struct message_index *index,
                                  uint32_t tile)
{
    uint32_t send_count = index->sends.messages[tile];
    uint32_t receive_count = index->receives.messages[tile];
    struct row_send *sends = NEW(work, struct row_send, send_count);
    struct row_receive *receives = NEW(work, struct row_receive, receive_count);
    gather_sends(index, tile, sends);
    bool paired = gather_receives(index, tile, receives);
    order_receives(receives, receive_count);
    return (struct row_traffic){
        .sends = sends,
        .receives = receives,
        .send_count = send_count,
        .receive_count = receive_count,
        .receives_paired = paired,
        .lag = index->sites[tile].lag,
        .lent_until = index->lent_until[tile],
        .incoming_base = take_incoming_base(index, tile, receives),
    };
}
