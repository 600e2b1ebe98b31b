/*
 * A knapsack with a dimension for each tile, solved by a beam. Every way starts with each phase at
 * its smallest offer. Phase by phase, each way branches into that phase's offers, and only those
 * survive that no other beats in both its cycles and its fullest tile.
 */
#include "common/analysis/frontier.h"

#include <stdlib.h>

enum { MOST_WAYS = 128 };

struct way {
    uint64_t cycles; /* of the phases that have branched */
    int64_t fullest;
    uint32_t parent; /* among the ways of the phase before */
    uint8_t offer;
};

struct beam {
    struct work *work;
    uint32_t tile_count;
    int64_t *bytes, *next_bytes; /* by way, then by tile */
    struct way **ways;           /* by phase; the one way of no phase comes first */
    uint32_t count;              /* of the newest ways */
};

static const struct phase_offer *smallest_offer(struct phase_offers offers, uint32_t tile_count)
{
    const struct phase_offer *smallest = offers.items;
    uint32_t least = UINT32_MAX;
    for (const struct phase_offer *offer = offers.items; offer < offers.items + offers.count;
         offer++) {
        uint32_t most = 0;
        for (uint32_t tile = 0; tile < tile_count; tile++)
            most = offer->bytes[tile] > most ? offer->bytes[tile] : most;
        if (most < least) {
            least = most;
            smallest = offer;
        }
    }
    return smallest;
}

/* Writes the bytes of a way that takes one offer in place of another, and returns their largest. */
static int64_t exchange(const struct beam *beam, uint32_t way, const struct phase_offer *out,
                        const struct phase_offer *in, int64_t *bytes)
{
    const int64_t *before = beam->bytes + (size_t)way * beam->tile_count;
    int64_t fullest = 0;
    for (uint32_t tile = 0; tile < beam->tile_count; tile++) {
        bytes[tile] = before[tile] - out->bytes[tile] + in->bytes[tile];
        fullest = bytes[tile] > fullest ? bytes[tile] : fullest;
    }
    return fullest;
}

static int quickest_first(const void *left, const void *right)
{
    const struct way *a = left, *b = right;
    if (a->cycles != b->cycles)
        return a->cycles < b->cycles ? -1 : 1;
    if (a->fullest != b->fullest)
        return a->fullest < b->fullest ? -1 : 1;
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    return a->offer - b->offer;
}

/* Keeps the unbeaten ways; of too many, both ends and an even spread between them. */
static uint32_t prune(struct way *ways, uint32_t count)
{
    qsort(ways, count, sizeof *ways, quickest_first);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < count; i++)
        if (ways[i].fullest < ways[kept - 1].fullest)
            ways[kept++] = ways[i];
    if (kept <= MOST_WAYS)
        return kept;
    for (uint32_t i = 0; i < MOST_WAYS; i++)
        ways[i] = ways[i * (kept - 1) / (MOST_WAYS - 1)];
    return MOST_WAYS;
}

static void branch(struct beam *beam, uint32_t phase, struct phase_offers offers)
{
    const struct phase_offer *smallest = smallest_offer(offers, beam->tile_count);
    struct way *ways = NEW(beam->work, struct way, (size_t)beam->count * offers.count);
    uint32_t count = 0;
    for (uint32_t w = 0; w < beam->count; w++)
        for (uint32_t o = 0; o < offers.count; o++)
            ways[count++] = (struct way){
                .cycles = beam->ways[phase][w].cycles + offers.items[o].cycles,
                .fullest = exchange(beam, w, smallest, &offers.items[o], beam->next_bytes),
                .parent = w,
                .offer = (uint8_t)o,
            };
    beam->count = prune(ways, count);
    beam->ways[phase + 1] = ways;
    int64_t *bytes = beam->next_bytes;
    for (uint32_t w = 0; w < beam->count; w++)
        exchange(beam, ways[w].parent, smallest, &offers.items[ways[w].offer],
                 bytes + (size_t)w * beam->tile_count);
    beam->next_bytes = beam->bytes;
    beam->bytes = bytes;
}

static const uint8_t *trace_back(const struct beam *beam, uint32_t phase_count, uint32_t way)
{
    uint8_t *picks = NEW(beam->work, uint8_t, phase_count);
    for (uint32_t phase = phase_count; phase > 0; phase--) {
        picks[phase - 1] = beam->ways[phase][way].offer;
        way = beam->ways[phase][way].parent;
    }
    return picks;
}

struct frontier frontier_find(struct work *work, const struct phase_offers *phases,
                              uint32_t phase_count, uint32_t tile_count)
{
    struct beam beam = {
        .work = work,
        .tile_count = tile_count,
        .bytes = ZEROED(work, int64_t, (size_t)MOST_WAYS * tile_count),
        .next_bytes = NEW(work, int64_t, (size_t)MOST_WAYS * tile_count),
        .ways = NEW(work, struct way *, phase_count + 1),
        .count = 1,
    };
    beam.ways[0] = ZEROED(work, struct way, 1);
    for (uint32_t p = 0; p < phase_count; p++) {
        const struct phase_offer *smallest = smallest_offer(phases[p], tile_count);
        for (uint32_t tile = 0; tile < tile_count; tile++)
            beam.bytes[tile] += smallest->bytes[tile];
    }
    for (uint32_t p = 0; p < phase_count; p++) {
        work_poll(work);
        branch(&beam, p, phases[p]);
    }
    struct frontier frontier = {NEW(work, const uint8_t *, beam.count), beam.count};
    for (uint32_t w = 0; w < beam.count; w++)
        frontier.picks[w] = trace_back(&beam, phase_count, w);
    return frontier;
}
