/* Ports and elements are measured on the rows themselves, so widths and copies count as sent. */
#include "common/analysis/bottleneck.h"

#include "common/inspect/activities.h"
#include "common/machine/memory.h"
#include "common/snapshot/order.h"

static void count(struct bottleneck *load, const struct activity *activity)
{
    load->cycles += activity->end_cycle - activity->start_cycle;
    load->words += activity->words;
    load->messages++;
}

static void keep_busier(struct bottleneck *busiest, const struct bottleneck *load)
{
    if (load->cycles > busiest->cycles)
        *busiest = *load;
}

static struct bottleneck port_load(const struct activities *activities, uint32_t tile,
                                   enum bottleneck_kind kind)
{
    struct bottleneck load = {.kind = kind, .tile = tile};
    for (uint32_t i = activities->starts[tile]; i < activities->starts[tile + 1]; i++)
        if ((activities->list[i].kind == ACTIVITY_RECEIVE) == (kind == BOTTLENECK_RECEIVER))
            count(&load, &activities->list[i]);
    return load;
}

static struct bottleneck element_load(const struct activities *activities, uint32_t tile)
{
    struct bottleneck loads[ELEMENT_COUNT] = {0}, busiest = {0};
    uint32_t read = 0, written = 0;
    for (uint32_t i = activities->starts[tile]; i < activities->starts[tile + 1]; i++) {
        const struct activity *activity = &activities->list[i];
        if (activity->kind == ACTIVITY_PARTNER_BUSY)
            continue;
        uint32_t elements = memory_elements(activity->address, activity->words);
        *(activity->kind == ACTIVITY_SEND ? &read : &written) |= elements;
        for (; elements; elements &= elements - 1)
            count(&loads[__builtin_ctz(elements)], activity);
    }
    for (uint32_t contested = read & written; contested; contested &= contested - 1) {
        uint32_t element = (uint32_t)__builtin_ctz(contested);
        loads[element].element_address = memory_element_start(element);
        keep_busier(&busiest, &loads[element]);
    }
    busiest.kind = BOTTLENECK_ELEMENT;
    busiest.tile = tile;
    return busiest;
}

static struct bottleneck tile_load(const struct activities *activities, uint32_t tile,
                                   enum bottleneck_kind kind)
{
    return kind == BOTTLENECK_ELEMENT ? element_load(activities, tile)
                                      : port_load(activities, tile, kind);
}

static struct bottleneck busiest_on_a_tile(const struct activities *activities)
{
    struct bottleneck busiest = {0};
    for (enum bottleneck_kind kind = 0; kind <= BOTTLENECK_ELEMENT; kind++)
        for (uint32_t tile = 0; tile < activities->tile_count; tile++) {
            struct bottleneck load = tile_load(activities, tile, kind);
            keep_busier(&busiest, &load);
        }
    uint32_t nearly = busiest.cycles - busiest.cycles / 100;
    for (uint32_t tile = 0; busiest.cycles && tile < activities->tile_count; tile++)
        if (tile != busiest.tile && tile_load(activities, tile, busiest.kind).cycles >= nearly)
            busiest.like_tiles++;
    return busiest;
}

static bool weigh_chain(struct phase *listed, struct bottleneck *busiest, struct error *error)
{
    struct phase *phase = phase_canonical_order(listed, NULL, error);
    struct shape *shape = phase ? shape_create(phase, &(struct runner){0}, error) : NULL;
    struct dependency_chain chain = {0};
    bool ok = shape && shape_longest_chain(shape, &chain, error);
    shape_free(shape);
    phase_release(phase);
    keep_busier(busiest, &(struct bottleneck){.kind = BOTTLENECK_CHAIN,
                                              .cycles = chain.cycles,
                                              .tile = chain.first_tile,
                                              .words = chain.words,
                                              .messages = chain.transfers,
                                              .last_tile = chain.last_tile});
    busiest->has_dependencies = chain.transfers > 0;
    return ok;
}

bool bottleneck_find(const struct phase_result *result, struct bottleneck *bottleneck,
                     struct error *error)
{
    struct activities *activities = activities_create(result->phase, result->table, error);
    if (!activities)
        return false;
    *bottleneck = busiest_on_a_tile(activities);
    activities_free(activities);
    return weigh_chain(result->phase, bottleneck, error);
}
