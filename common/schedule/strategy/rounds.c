/*
 * The rounds strategy, for regular unicasts such as all-to-alls and stencils. A formula puts each
 * stream in a round in which no tile is needed twice, and first fit takes the rounds in order.
 * Tiles are numbered from 0 to N - 1 within the component, and i sends to j = i + k, modulo N.
 *
 * Where a tile can send and receive at once, round k has all streams of that k. Under R7 it cannot,
 * and each change from receiving to sending costs a latency, so every tile gets two long turns:
 *
 * - If the tiles fall into two sides that send only to each other, one side goes first.
 * - Otherwise the round is 2i + k, modulo 2N, as in a round-robin tournament. The tiles stand in
 *   a circle, each sends to its mirror image, and the mirror turns by half a tile a round.
 */
#include "common/schedule/strategy/first_fit.h"

/* By tile. */
static const int32_t *number_tiles(struct work *work, const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    int32_t *numbers = NEW(work, int32_t, attempt->problem->shape->phase->tile_count);
    for (uint32_t t = 0; t < component->tile_count; t++)
        numbers[component->tiles[t]] = (int32_t)t;
    return numbers;
}

/* A union-find forest in which each tile knows whether it is on its parent's side. */
struct side_link {
    uint16_t parent;
    bool opposite;
};

/* The tile's root, and its side as seen from there. */
static struct side_link find_side(struct side_link *links, uint32_t tile)
{
    struct side_link link = links[tile];
    while (links[link.parent].parent != link.parent)
        link = (struct side_link){links[link.parent].parent,
                                  link.opposite != links[link.parent].opposite};
    return links[tile] = link;
}

/* Puts the two ends of each stream on opposite sides where it can. NULL if too many are not. */
static struct side_link *find_sides(struct work *work, const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    struct side_link *links =
        NEW(work, struct side_link, attempt->problem->shape->phase->tile_count);
    for (uint32_t t = 0; t < component->tile_count; t++)
        links[component->tiles[t]] = (struct side_link){component->tiles[t], false};
    uint32_t within = 0;
    for (uint32_t s = 0; s < component->stream_count; s++) {
        struct side_link from = find_side(links, component->streams[s].source);
        struct side_link to = find_side(links, component->streams[s].receivers->tile);
        if (from.parent != to.parent)
            links[to.parent] = (struct side_link){from.parent, from.opposite == to.opposite};
        else
            within += from.opposite == to.opposite;
    }
    return within <= component->stream_count / ONE_SIDED_DIVISOR ? links : NULL;
}

static void run_rounds(struct work *work, const struct attempt *attempt, struct draft *draft)
{
    const struct component *component = attempt->component;
    const int32_t *numbers = number_tiles(work, attempt);
    struct side_link *sides = component->contested ? find_sides(work, attempt) : NULL;
    int32_t count = (int32_t)component->tile_count;
    int32_t *rounds = NEW(work, int32_t, component->stream_count);
    for (uint32_t s = 0; s < component->stream_count; s++) {
        const struct stream *stream = &component->streams[s];
        int32_t from = numbers[stream->source];
        int32_t step = (numbers[stream->receivers->tile] - from + count) % count;
        if (sides)
            rounds[s] = find_side(sides, stream->source).opposite * count + step;
        else if (component->contested)
            rounds[s] = (2 * from + step) % (2 * count);
        else
            rounds[s] = count - step;
    }
    first_fit_by_rank(work, attempt, rounds, draft);
}

static bool suits(const struct attempt *attempt)
{
    const struct component *component = attempt->component;
    return !component->dependent && !component->multicast;
}

const struct strategy strategy_rounds = {
    .name = "rounds",
    .run = run_rounds,
    .suits = suits,
};
