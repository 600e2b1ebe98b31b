/* Finds the send behind each receive, and checks that the two agree (R2, R3, R9). */
#include "common/verify/fault.h"
#include "common/verify/timeline.h"

/* X: when the receiver, or the early tile of its pair, selects the source. */
static uint32_t select_cycle(const struct tile_timeline *receiver, const struct receive *receive)
{
    return receive->start - (uint32_t)(receiver->site.lag + receive->paired);
}

static int32_t receive_route(const struct timeline *timeline, uint32_t tile,
                             const struct receive *receive)
{
    struct site from = timeline->tiles[receive->source].site;
    int32_t route = site_route(from, timeline->tiles[tile].site);
    if (!receive->paired)
        return route;
    int32_t partners = site_route(from, timeline->tiles[tile_partner(tile)].site);
    return partners < route ? partners : route;
}

/* The last send that starts no later than `start`, or the first. There is at least one. */
static uint32_t find_send(const struct tile_timeline *source, int64_t start)
{
    uint32_t low = 0;
    for (uint32_t count = source->send_count; count > 1; count -= count / 2)
        low += source->sends[low + count / 2].start <= start ? count / 2 : 0;
    return low;
}

static bool check_direction(const struct timeline *timeline, uint32_t tile,
                            const struct receive *receive, struct error *error)
{
    const struct send *send = receive_send(timeline, receive);
    uint32_t direction = send->sctl & SCTL_BOTH;
    if (direction == SCTL_BOTH)
        return true;
    const char *rule = receive->paired ? "R9" : "R2";
    if (receive->source == tile)
        return FAULT(error, rule, tile, send->start, "a loopback has sctl %u, not both directions",
                     send->sctl);
    if (direction !=
        site_direction(timeline->tiles[receive->source].site, timeline->tiles[tile].site))
        return FAULT(error, rule, receive->source, send->start,
                     "sctl %u sends away from tile %u, which listens", send->sctl, tile);
    return true;
}

static bool check_agreement(const struct timeline *timeline, uint32_t tile,
                            const struct receive *receive, struct error *error)
{
    const struct send *send = receive_send(timeline, receive);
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
    return check_direction(timeline, tile, receive, error);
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

bool timeline_link(struct timeline *timeline, uint32_t tile, struct error *error)
{
    const struct tile_timeline *receiver = &timeline->tiles[tile];
    for (uint32_t i = 0; i < receiver->receive_count; i++) {
        struct receive *receive = &receiver->receives[i];
        struct tile_timeline *source = &timeline->tiles[receive->source];
        uint32_t cycle = select_cycle(receiver, receive);
        if (!source->send_count)
            return FAULT(error, "R3", tile, cycle, "tile %u is selected, but sends nothing",
                         receive->source);
        int64_t start = (int64_t)cycle - receive_route(timeline, tile, receive);
        /* Messages mostly come in runs from one source, so try the next of the run first. */
        uint32_t index = i && receive[-1].source == receive->source ? receive[-1].send + 1 : 0;
        if (!index || index == source->send_count || source->sends[index].start != start)
            index = find_send(source, start);
        if (source->sends[index].start != start)
            return FAULT(error, "R3", tile, cycle,
                         "tile %u is selected, but starts no message at cycle %lld",
                         receive->source, (long long)start);
        receive->send = index;
        if (!check_agreement(timeline, tile, receive, error))
            return false;
        count_listener(&source->sends[index], tile, receive);
    }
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
