/*
 * The order is by source, then first destination, then the address there. No two independent
 * transfers agree in the last two, so there are no ties. It keeps the transfers between two tiles
 * together and in the order of their writes, which needs the fewest pointers (R4). Nothing can come
 * between the transfers of a series, so it is whole series that are sorted.
 */
#include "common/snapshot/order.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/quad.h"
#include "common/base/sort.h"
#include "common/machine/geometry.h"
#include "common/snapshot/builder.h"
#include "common/snapshot/overlap.h"
#include "common/snapshot/scratch.h"
#include "common/snapshot/transform.h"

enum { ADDRESS_BITS = 20 };

_Static_assert(offsetof(struct transfer, first_source) == 0 &&
                   offsetof(struct transfer, first_destination) == sizeof(uint32_t),
               "append_series moves both with one addition");

struct ordering {
    struct phase *phase;
    struct transfer_series *sorted; /* NULL for list order */
    uint32_t count;
};

/* Where a transfer goes among those of its source. */
static uint32_t rank_of(const struct phase *phase, const struct transfer *transfer)
{
    uint32_t d = transfer->first_destination;
    return (uint32_t)phase->destination_tiles[d] << ADDRESS_BITS | phase->destination_addresses[d];
}

static bool is_sorted(const struct phase *phase)
{
    uint64_t last = 0;
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        const struct transfer *transfer = &phase->transfers[i];
        uint64_t key = (uint64_t)transfer->source << 32 | rank_of(phase, transfer);
        if (key < last)
            return false;
        last = key;
    }
    return true;
}

static void find_order(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct ordering *ordering = argument;
    const struct phase *phase = ordering->phase;
    if (is_sorted(phase))
        return;
    struct series_list list = phase_series(work, phase);
    if (!phase_is_independent(work, phase, list))
        return;
    uint32_t count = ordering->count = (uint32_t)(list.end - list.items);
    uint32_t *ends = ZEROED(work, uint32_t, phase->tile_count + 1), most = 0;
    for (uint32_t i = 0; i < count; i++)
        most = max_u32(most, ++ends[phase->transfers[list.items[i].first].source]);
    counts_to_starts(ends, phase->tile_count);
    uint64_t *order = NEW(work, uint64_t, count), *spare = NEW(work, uint64_t, most);
    for (uint32_t i = 0; i < count; i++) {
        const struct transfer *transfer = &phase->transfers[list.items[i].first];
        order[ends[transfer->source]++] = (uint64_t)rank_of(phase, transfer) << 32 | i;
    }
    for (uint32_t tile = 0, start = 0; tile < phase->tile_count; start = ends[tile++])
        sort_by_high_bits(order + start, spare, ends[tile] - start, 32);
    ordering->sorted = KEEP(work, struct transfer_series, count);
    for (uint32_t i = 0; i < count; i++)
        ordering->sorted[i] = list.items[(uint32_t)order[i]];
}

/* To a phase whose counts say how much of it is filled. */
static void append_series(struct phase *to, const struct phase *from, struct transfer_series series)
{
    const struct transfer *transfers = &from->transfers[series.first];
    uint32_t s = transfers->first_source, d = transfers->first_destination;
    uint32_t sources = series.count * transfers->source_count;
    uint32_t destinations = series.count * transfers->destination_count;
    quad shift = {to->source_count - s, to->destination_count - d};
    struct transfer *copies = &to->transfers[to->transfer_count];
    for (uint32_t i = 0; i < series.count; i++)
        quad_store(&copies[i], quad_load(&transfers[i]) + shift);
    memcpy(&to->source_addresses[to->source_count], &from->source_addresses[s],
           sources * sizeof(uint32_t));
    memcpy(&to->destination_tiles[to->destination_count], &from->destination_tiles[d],
           destinations * sizeof(uint16_t));
    memcpy(&to->destination_addresses[to->destination_count], &from->destination_addresses[d],
           destinations * sizeof(uint32_t));
    to->transfer_count += series.count;
    to->source_count += sources;
    to->destination_count += destinations;
}

static struct phase *permute(const struct ordering *ordering, struct error *error)
{
    struct phase *sorted = phase_allocate_like(ordering->phase);
    if (!sorted) {
        error_no_memory(error);
        return NULL;
    }
    sorted->known_independent = true;
    sorted->transfer_count = sorted->source_count = sorted->destination_count = 0;
    for (uint32_t i = 0; i < ordering->count; i++)
        append_series(sorted, ordering->phase, ordering->sorted[i]);
    return sorted;
}

static uint32_t piece_count(const struct transfer *transfer)
{
    return (transfer->words + MAX_ITEMS - 1U) / MAX_ITEMS;
}

/* No transfer writes what it reads, so its pieces do as it does. */
static bool add_pieces(const void *context, struct transfer_copy *copy, struct error *error)
{
    (void)context;
    return transfer_copy_add_pieces(copy, MAX_ITEMS, copy->spec.destination_count, error);
}

/* Takes over the reference, and passes on a NULL. */
static struct phase *cut_long_transfers(struct phase *phase, struct error *error)
{
    if (!phase || phase->longest <= MAX_ITEMS)
        return phase;
    struct phase *cut = phase_rewrite(phase, add_pieces, NULL, error);
    phase_release(phase);
    return cut;
}

static uint32_t *add_origins(uint32_t *next, const struct phase *phase, uint32_t first,
                             uint32_t count)
{
    for (uint32_t origin = first; origin < first + count; origin++)
        for (uint32_t k = 0; k < piece_count(&phase->transfers[origin]); k++)
            *next++ = origin;
    return next;
}

static uint32_t *list_origins(const struct ordering *ordering, uint32_t count)
{
    const struct phase *phase = ordering->phase;
    uint32_t *origins = calloc((size_t)count + 1, sizeof *origins), *next = origins;
    if (origins && !ordering->sorted)
        add_origins(origins, phase, 0, phase->transfer_count);
    for (uint32_t i = 0; origins && i < ordering->count; i++)
        next = add_origins(next, phase, ordering->sorted[i].first, ordering->sorted[i].count);
    return origins;
}

struct phase *phase_canonical_order(struct phase *phase, uint32_t **origins, struct error *error)
{
    struct ordering ordering = {.phase = phase};
    struct arena kept = {0};
    if (!work_run(&(struct runner){0}, find_order, &ordering, &kept, error))
        return NULL;
    struct phase *result = ordering.sorted ? permute(&ordering, error) : phase_retain(phase);
    result = cut_long_transfers(result, error);
    if (result != phase)
        result = phase_inherit_scratch(result, phase, error);
    if (result && origins && !(*origins = list_origins(&ordering, result->transfer_count))) {
        phase_release(result);
        result = NULL;
        error_no_memory(error);
    }
    arena_free(&kept);
    return result;
}
