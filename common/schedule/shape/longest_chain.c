/* The longest path through a shape's dependencies, whose leaders come before their followers. */
#include "common/machine/geometry.h"
#include "common/schedule/shape/shape.h"

struct chain_search {
    const struct shape *shape;
    struct dependency_chain *longest;
};

/* A follower that sends what its leader wrote must wait for the write to settle (R7). */
static uint32_t wait_between(const struct phase *phase, const struct transfer *leader,
                             const struct transfer *follower)
{
    for (uint32_t i = 0; i < leader->destination_count; i++) {
        if (phase->destination_tiles[leader->first_destination + i] != follower->source)
            continue;
        struct site to = tile_site(follower->source);
        return (uint32_t)max_i32(site_route(tile_site(leader->source), to) + to.lag + SETTLE_CYCLES,
                                 0);
    }
    return 0;
}

static void find_longest(struct work *work, void *argument, size_t index)
{
    (void)index;
    const struct chain_search *search = argument;
    const struct shape *shape = search->shape;
    const struct phase *phase = shape->phase;
    struct dependency_chain *before = ZEROED(work, struct dependency_chain, phase->transfer_count);
    for (uint32_t t = 0; t < phase->transfer_count; t++) {
        const struct transfer *transfer = &phase->transfers[t];
        struct dependency_chain chain = before[t];
        chain.last_tile = transfer->source;
        if (chain.transfers++ == 0)
            chain.first_tile = transfer->source;
        chain.words += transfer->words;
        chain.cycles += (uint32_t)transfer->words >> transfer->paired;
        if (chain.transfers > 1 && chain.cycles > search->longest->cycles)
            *search->longest = chain;
        for (uint32_t i = shape->follower_starts[t]; i < shape->follower_starts[t + 1]; i++) {
            uint32_t follower = shape->followers[i];
            uint32_t start =
                chain.cycles + wait_between(phase, transfer, &phase->transfers[follower]);
            if (start > before[follower].cycles) {
                before[follower] = chain;
                before[follower].cycles = start;
            }
        }
    }
}

bool shape_longest_chain(const struct shape *shape, struct dependency_chain *chain,
                         struct error *error)
{
    *chain = (struct dependency_chain){0};
    struct chain_search search = {shape, chain};
    return !shape->followers || work_run(&(struct runner){0}, find_longest, &search, NULL, error);
}
