/*
 * Finds the send behind each receive, and checks that the two agree (R2, R3, R9).
 *
 * Receives come in runs from one source, and within a run the next send is nearly always the one.
 * The first of a run is a jump to cold memory, so those of a batch are all prefetched together.
 */
#include "common/base/util.h"
#include "common/verify/fault.h"
#include "common/verify/timeline.h"

enum { BATCH = 64 };

/* What the receives of one run have in common. */
struct shared_route {
    uint32_t flight; /* P - S */
    uint32_t direction;
};

static struct shared_route stream_of(const struct timeline *timeline, uint32_t tile,
                                     const struct receive *receive)
{
    struct site from = timeline->tiles[receive->source].site, to = timeline->tiles[tile].site;
    int32_t route = site_route(from, to);
    if (receive->paired)
        route = min_i32(route, site_route(from, timeline->tiles[tile_partner(tile)].site)) + 1;
    return (struct shared_route){(uint32_t)(route + to.lag), site_direction(from, to)};
}

/* X: when the receiver, or the early tile of its pair, selects the source. */
static uint32_t select_cycle(const struct tile_timeline *receiver, const struct receive *receive)
{
    return receive->start - (uint32_t)(receiver->site.lag + receive->paired);
}

/* Where the sends that start near `start` are listed; NULL if there can be none. */
static const uint32_t *find_slot(const struct tile_timeline *source, uint32_t start)
{
    uint32_t slot = start >> source->slot_bits;
    return source->send_count && slot < source->slot_count ? &source->slots[slot] : NULL;
}

static bool find_send(const struct tile_timeline *source, uint32_t start, uint32_t *index)
{
    const uint32_t *slot = find_slot(source, start);
    if (!slot || slot[0] == slot[1])
        return false;
    uint32_t low = slot[0];
    for (uint32_t count = slot[1] - low; count > 1; count -= count / 2)
        low += source->sends[low + count / 2].start <= start ? count / 2 : 0;
    *index = low;
    return source->sends[low].start == start;
}

static bool check_direction(uint32_t tile, const struct receive *receive, const struct send *send,
                            uint32_t direction, struct error *error)
{
    if ((send->sctl & SCTL_BOTH) == SCTL_BOTH)
        return true;
    const char *rule = receive->paired ? "R9" : "R2";
    if (receive->source == tile)
        return FAULT(error, rule, tile, send->start, "a loopback has sctl %u, not both directions",
                     send->sctl);
    if ((send->sctl & SCTL_BOTH) != direction)
        return FAULT(error, rule, receive->source, send->start,
                     "sctl %u sends away from tile %u, which listens", send->sctl, tile);
    return true;
}

static bool check_agreement(const struct timeline *timeline, uint32_t tile,
                            const struct receive *receive, const struct send *send,
                            struct error *error)
{
    uint32_t cycle = select_cycle(&timeline->tiles[tile], receive);
    if (send_paired(send) != receive->paired)
        return FAULT(error, "R9", tile, cycle,
                     "the message from tile %u is sent at one width and received at the other",
                     receive->source);
    if (send->items != receive->items)
        return FAULT(error, "R3", tile, cycle,
                     "tile %u is selected for %u cycles, but its message has %u items",
                     receive->source, receive->items, send->items);
    uint32_t base = timeline->table->incoming_bases[tile];
    if (base && (send->sctl == SCTL_BOTH || receive->paired))
        return FAULT(error, "table", tile, cycle,
                     "incoming base 0x%x serves a message that is not a unicast", base);
    return true;
}

/*
 * A pair counts once, or twice if it is the sender's own, so that "more than one" always means
 * "needs both directions". Counting stops there, which spares a multicast's cache line.
 */
static void count_listener(struct send *send, uint32_t tile, const struct receive *receive)
{
    if (receive->paired && tile % 2 && receive->source / 2 != tile / 2)
        return;
    if (atomic_load_explicit(&send->listeners, memory_order_relaxed) < 2 &&
        atomic_fetch_add_explicit(&send->listeners, 1, memory_order_relaxed) >= 2)
        atomic_fetch_sub_explicit(&send->listeners, 1, memory_order_relaxed);
}

/* A start before cycle 0 wraps round, to one that no send has. */
static bool link_receive(struct timeline *timeline, uint32_t tile, struct receive *receive,
                         struct shared_route stream, uint32_t guess, struct error *error)
{
    struct tile_timeline *source = &timeline->tiles[receive->source];
    uint32_t start = receive->start - stream.flight;
    if ((guess >= source->send_count || source->sends[guess].start != start) &&
        !find_send(source, start, &guess))
        return FAULT(error, "R3", tile, select_cycle(&timeline->tiles[tile], receive),
                     "tile %u is selected, but starts no message that would arrive then",
                     receive->source);
    receive->send = guess;
    struct send *send = &source->sends[guess];
    if (!check_agreement(timeline, tile, receive, send, error) ||
        !check_direction(tile, receive, send, stream.direction, error))
        return false;
    count_listener(send, tile, receive);
    return true;
}

static bool continues_run(const struct receive *receives, uint32_t i)
{
    return i && receives[i].source == receives[i - 1].source &&
           receives[i].paired == receives[i - 1].paired;
}

static bool link_batch(struct timeline *timeline, uint32_t tile, struct receive *receives,
                       uint32_t count, struct error *error)
{
    struct shared_route streams[BATCH];
    for (uint32_t i = 0; i < count; i++) {
        if (continues_run(receives, i)) {
            streams[i] = streams[i - 1];
            continue;
        }
        streams[i] = stream_of(timeline, tile, &receives[i]);
        const struct tile_timeline *source = &timeline->tiles[receives[i].source];
        const uint32_t *slot = find_slot(source, receives[i].start - streams[i].flight);
        if (slot)
            __builtin_prefetch(source->sends + *slot);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t guess = continues_run(receives, i) ? receives[i - 1].send + 1 : UINT32_MAX;
        if (!link_receive(timeline, tile, &receives[i], streams[i], guess, error))
            return false;
    }
    return true;
}

bool timeline_link(struct timeline *timeline, uint32_t tile, struct error *error)
{
    const struct tile_timeline *receiver = &timeline->tiles[tile];
    for (uint32_t i = 0; i < receiver->receive_count; i += BATCH)
        if (!link_batch(timeline, tile, receiver->receives + i,
                        min_u32(BATCH, receiver->receive_count - i), error))
            return false;
    return true;
}

bool timeline_check_listeners(const struct timeline *timeline, uint32_t tile, struct error *error)
{
    const struct tile_timeline *sender = &timeline->tiles[tile];
    for (uint32_t i = 0; i < sender->send_count; i++) {
        const struct send *send = &sender->sends[i];
        unsigned listeners = atomic_load_explicit(&send->listeners, memory_order_relaxed);
        if (!listeners)
            return FAULT(error, "R2", tile, send->start, "a message has no receiver");
        if ((listeners > 1) != ((send->sctl & SCTL_BOTH) == SCTL_BOTH))
            return FAULT(error, send_paired(send) ? "R9" : "R2", tile, send->start,
                         "sctl %u does not suit a message with %s", send->sctl,
                         listeners > 1       ? "several receivers"
                         : send_paired(send) ? "one pair of receivers"
                                             : "one receiver");
    }
    return true;
}
