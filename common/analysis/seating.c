/* A seat is the two numbers of a pair of partners. A pair is known by its lower old number. */
#include "common/analysis/seating.h"

#include <stdlib.h>

#include "common/machine/geometry.h"

enum { MOST_RANKS = 9 }; /* enough for four phases */

struct usher {
    const struct partner_request *request;
    const uint32_t *partner;
    uint16_t *to;
    bool *taken; /* by seat */
};

struct waiting_pair {
    uint32_t ranks[MOST_RANKS];
    uint32_t tile;
};

/* Gives `tile` this number, and its partner the other of the seat, if that is free. */
static bool take_seat(struct usher *usher, uint32_t tile, uint32_t number)
{
    if (usher->taken[number / 2])
        return false;
    usher->taken[number / 2] = true;
    usher->to[tile] = (uint16_t)number;
    if (usher->partner[tile] < usher->request->tile_count)
        usher->to[usher->partner[tile]] = (uint16_t)tile_partner(number);
    return true;
}

static bool is_idle(const struct partner_request *request, uint32_t tile)
{
    for (uint32_t p = 0; p < request->phase_count; p++)
        if (request->phases[p].traffic.received[tile] + request->phases[p].traffic.sent[tile] > 0)
            return false;
    return true;
}

static struct waiting_pair rank_pair(const struct usher *usher, uint32_t tile)
{
    const struct partner_request *request = usher->request;
    uint32_t partner = usher->partner[tile], count = 0;
    struct waiting_pair pair = {.tile = tile};
    pair.ranks[count++] = is_idle(request, tile) && is_idle(request, partner);
    for (uint32_t p = 0; p < request->phase_count && count < MOST_RANKS; p++) {
        const struct traffic *traffic = &request->phases[p].traffic;
        if (!traffic->clubs)
            continue;
        bool louder = traffic->received[tile] >= traffic->received[partner];
        pair.ranks[count++] = traffic_main_club(traffic, louder ? tile : partner);
        /* Senders that sit in one strip are heard from one direction, which saves R10's gap. */
        pair.ranks[count++] = traffic->sent[tile] + traffic->sent[partner] == 0;
    }
    return pair;
}

static int by_ranks(const void *left, const void *right)
{
    const struct waiting_pair *a = left, *b = right;
    for (uint32_t i = 0; i < MOST_RANKS; i++)
        if (a->ranks[i] != b->ranks[i])
            return a->ranks[i] < b->ranks[i] ? -1 : 1;
    return a->tile < b->tile ? -1 : 1;
}

void seat_pairs(struct work *work, const struct partner_request *request, const uint32_t *partner,
                uint16_t *to)
{
    uint32_t tiles = request->tile_count, count = 0;
    struct usher usher = {request, partner, NULL, ZEROED(work, bool, tiles / 2 + 1)};
    usher.to = to;
    for (uint32_t tile = 0; tile < tiles; tile++)
        if (request->pinned[tile])
            take_seat(&usher, tile, tile);

    struct waiting_pair *waiting = NEW(work, struct waiting_pair, tiles / 2 + 1);
    for (uint32_t tile = 0; tile < tiles; tile++) {
        if (request->pinned[tile] || partner[tile] < tile || request->pinned[partner[tile]])
            continue;
        waiting[count++] = rank_pair(&usher, tile);
    }
    qsort(waiting, count, sizeof *waiting, by_ranks);
    for (uint32_t i = 0, number = 0; i < count; number += 2)
        i += take_seat(&usher, waiting[i].tile, number);
}
