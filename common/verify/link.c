/*
 * Finds the send behind each receive, and checks that the two agree (R2, R3, R9).
 *
 * Receives come in runs from one source, and within a run the next send is nearly always the one.
 * The first of a run takes two jumps to cold memory, so each is begun some runs ahead.
 */
#include "common/base/util.h"
#include "common/verify/fault.h"
#include "common/verify/timeline.h"

enum { MOST_CACHED_SENDS = 1 << 16 }; /* so few need no prefetching */
enum { RUNS_AHEAD = 16, LONGEST_RUN = 64 };

/* Receives that follow one another, from one source at one width. */
struct receive_run {
    struct receive *receives;
    uint32_t count;
    uint32_t flight; /* P - S */
    uint32_t direction;
    const uint32_t *slot; /* of the first one's send */
};

ALWAYS_INLINE void find_route(const struct timeline *timeline, uint32_t tile,
                              struct receive_run *run)
{
    struct site from = timeline->tiles[run->receives->source].site, to = timeline->tiles[tile].site;
    int32_t route = site_route(from, to);
    if (run->receives->paired)
        route = min_i32(route, site_route(from, timeline->tiles[tile_partner(tile)].site)) + 1;
    run->flight = (uint32_t)(route + to.lag);
    run->direction = site_direction(from, to);
}

/* X: when the receiver, or the early tile of its pair, selects the source. */
static uint32_t select_cycle(const struct tile_timeline *receiver, const struct receive *receive)
{
    return receive->start - (uint32_t)(receiver->site.lag + receive->paired);
}

/* Where the sends that start near `start` are listed; NULL if there can be none. */
ALWAYS_INLINE const uint32_t *find_slot(const struct tile_timeline *source, uint32_t start)
{
    uint32_t slot = start >> source->slot_bits;
    return source->send_count && slot < source->slot_count ? &source->slots[slot] : NULL;
}

/* The send that starts then, if there is one. Otherwise any index up to their count. */
ALWAYS_INLINE uint32_t find_send(const struct tile_timeline *source, const uint32_t *slot,
                                 uint32_t start)
{
    if (!slot)
        return source->send_count;
    uint32_t low = slot[0];
    for (uint32_t count = slot[1] - low; count > 1; count -= count / 2)
        low += source->sends[low + count / 2].start <= start ? count / 2 : 0;
    return low;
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
 * Counting stops at two, which spares a multicast's cache line. Returns 1 if the send now has the
 * listeners that its sctl claims, and -1 if it has no longer.
 */
ALWAYS_INLINE int32_t count_listener(struct send *send)
{
    if (atomic_load_explicit(&send->listeners, memory_order_relaxed) >= 2)
        return 0;
    bool directed = (send->sctl & SCTL_BOTH) != SCTL_BOTH;
    unsigned before = atomic_fetch_add_explicit(&send->listeners, 1, memory_order_relaxed);
    if (before == 0)
        return directed;
    if (before == 1)
        return directed ? -1 : 1;
    atomic_fetch_sub_explicit(&send->listeners, 1, memory_order_relaxed);
    return 0;
}

/* Links any receive, or names its fault. A start before cycle 0 wraps round, and no send has it. */
static bool link_receive(struct timeline *timeline, uint32_t tile, struct receive *receive,
                         struct error *error)
{
    const struct tile_timeline *source = &timeline->tiles[receive->source];
    struct receive_run run = {.receives = receive};
    find_route(timeline, tile, &run);
    uint32_t start = receive->start - run.flight;
    receive->send = find_send(source, find_slot(source, start), start);
    if (receive->send >= source->send_count || source->sends[receive->send].start != start)
        return FAULT(error, "R3", tile, select_cycle(&timeline->tiles[tile], receive),
                     "tile %u is selected, but starts no message that would arrive then",
                     receive->source);
    struct send *send = &source->sends[receive->send];
    if (!check_agreement(timeline, tile, receive, send, error) ||
        !check_direction(tile, receive, send, run.direction, error))
        return false;
    /* A pair counts once, or twice if it is the sender's own, which needs both directions. */
    if (!receive->paired || tile % 2 == 0 || receive->source / 2 == tile / 2)
        timeline->satisfied[tile] += count_listener(send);
    return true;
}

/* Links unpaired receives while each plainly agrees with the next send. Returns the rest. */
ALWAYS_INLINE struct receive *link_in_step(struct timeline *timeline, uint32_t tile,
                                           struct receive_run run, uint32_t index)
{
    const struct tile_timeline *source = &timeline->tiles[run.receives->source];
    struct send *sends = source->sends;
    struct receive *at = run.receives, *end = at + min_u32(run.count, source->send_count - index);
    uint32_t directed = at->source == tile ? SCTL_BOTH : run.direction;
    int32_t satisfied = 0;
    for (; at < end; at++, index++) {
        struct send *send = &sends[index];
        if (send->start != at->start - run.flight || send->items != at->items ||
            (send->sctl != directed && send->sctl != SCTL_BOTH))
            break;
        at->send = index;
        satisfied += count_listener(send);
    }
    timeline->satisfied[tile] += satisfied;
    return at;
}

ALWAYS_INLINE bool link_run(struct timeline *timeline, uint32_t tile, struct receive_run run,
                            struct error *error)
{
    struct receive *end = run.receives + run.count;
    const struct tile_timeline *source = &timeline->tiles[run.receives->source];
    uint32_t index = find_send(source, run.slot, run.receives->start - run.flight);
    while (run.receives < end) {
        run.count = (uint32_t)(end - run.receives);
        if (!run.receives->paired)
            run.receives = link_in_step(timeline, tile, run, index);
        if (run.receives == end)
            break;
        if (!link_receive(timeline, tile, run.receives, error))
            return false;
        index = run.receives++->send + 1;
    }
    return true;
}

ALWAYS_INLINE struct receive_run take_run(const struct timeline *timeline, uint32_t tile,
                                          struct receive *first, const struct receive *end)
{
    const struct receive *at = first + 1;
    while (at < end && at->source == first->source && at->paired == first->paired)
        at++;
    struct receive_run run = {.receives = first, .count = (uint32_t)(at - first)};
    find_route(timeline, tile, &run);
    run.slot = find_slot(&timeline->tiles[first->source], first->start - run.flight);
    return run;
}

ALWAYS_INLINE void prefetch_sends(const struct timeline *timeline, const struct receive_run *run)
{
    if (!run->slot)
        return;
    const struct tile_timeline *source = &timeline->tiles[run->receives->source];
    uint32_t last = min_u32(run->slot[1] + run->count - 1, source->send_count - 1);
    last = min_u32(last, run->slot[0] + 2 * LONGEST_RUN);
    uint32_t first = min_u32(run->slot[0], last);
    prefetch_bytes(&source->sends[first], (last - first + 1) * sizeof(struct send));
}

/* In a pipeline: each step lists one run, prefetches for an earlier, and links a still earlier. */
static bool link_far_apart(struct timeline *timeline, uint32_t tile, struct receive *next,
                           struct receive *end, struct error *error)
{
    struct receive_run runs[RUNS_AHEAD];
    size_t listed = 0, fetched = 0;
    for (size_t linked = 0; next < end || linked < listed; linked++) {
        for (; next < end && listed < linked + RUNS_AHEAD; listed++) {
            struct receive_run *run = &runs[listed % RUNS_AHEAD];
            *run = take_run(timeline, tile, next, next + min_i64(end - next, LONGEST_RUN));
            next += run->count;
            __builtin_prefetch(run->slot);
        }
        for (; fetched < listed && fetched < linked + RUNS_AHEAD / 2; fetched++)
            prefetch_sends(timeline, &runs[fetched % RUNS_AHEAD]);
        if (!link_run(timeline, tile, runs[linked % RUNS_AHEAD], error))
            return false;
    }
    return true;
}

bool timeline_link(struct timeline *timeline, uint32_t tile, struct error *error)
{
    const struct tile_timeline *receiver = &timeline->tiles[tile];
    if (!receiver->receive_count)
        return true;
    struct receive *next = receiver->receives, *end = next + receiver->receive_count;
    if (timeline->table->incoming_bases[tile]) /* then it has no other */
        return link_receive(timeline, tile, next, error);
    prefetch_bytes(next, receiver->receive_count * sizeof *next);
    if (timeline->send_count > MOST_CACHED_SENDS)
        return link_far_apart(timeline, tile, next, end, error);
    for (struct receive_run run; next < end; next += run.count) {
        run = take_run(timeline, tile, next, end);
        if (!link_run(timeline, tile, run, error))
            return false;
    }
    return true;
}

static bool check_listeners(const struct timeline *timeline, uint32_t tile, struct error *error)
{
    const struct tile_timeline *sender = &timeline->tiles[tile];
    for (uint32_t i = 0; i < sender->send_count; i++) {
        const struct send *send = &sender->sends[i];
        unsigned listeners = atomic_load_explicit(&send->listeners, memory_order_relaxed);
        const char *one = send_paired(send) ? "one pair of receivers" : "one receiver";
        if (!listeners)
            return FAULT(error, "R2", tile, send->start, "a message has no receiver");
        if ((listeners > 1) != ((send->sctl & SCTL_BOTH) == SCTL_BOTH))
            return FAULT(error, send_paired(send) ? "R9" : "R2", tile, send->start,
                         "sctl %u does not suit a message with %s", send->sctl,
                         listeners > 1 ? "several receivers" : one);
    }
    return true;
}

bool timeline_check_listeners(const struct timeline *timeline, struct error *error)
{
    int64_t unsatisfied = 0;
    for (uint32_t tile = 0; tile < timeline->table->tile_count; tile++)
        unsatisfied += (int64_t)timeline->tiles[tile].send_count - timeline->satisfied[tile];
    for (uint32_t tile = 0; unsatisfied && tile < timeline->table->tile_count; tile++)
        if (!check_listeners(timeline, tile, error))
            return false;
    return true;
}
