/*
 * The order is by source, then first destination, then the address there. No two independent
 * transfers agree in the last two, so there are no ties. It keeps the transfers between two tiles
 * together and in the order of their writes, which needs the fewest pointers (R4).
 */
#include "common/snapshot/order.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/sort.h"
#include "common/machine/geometry.h"
#include "common/snapshot/builder.h"
#include "common/snapshot/overlap.h"
#include "common/snapshot/scratch.h"
#include "common/snapshot/transform.h"

enum { ADDRESS_BITS = 20 };

struct ordering {
    struct phase *phase;
    uint64_t *order; /* in the low halves, indices into the phase; NULL for list order */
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
    if (is_sorted(phase) || !phase_is_independent(work, phase))
        return;
    uint32_t *ends = ZEROED(work, uint32_t, phase->tile_count + 1), most = 0;
    for (uint32_t i = 0; i < phase->transfer_count; i++)
        most = max_u32(most, ++ends[phase->transfers[i].source]);
    counts_to_starts(ends, phase->tile_count);
    uint64_t *order = KEEP(work, uint64_t, phase->transfer_count);
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        const struct transfer *transfer = &phase->transfers[i];
        order[ends[transfer->source]++] = (uint64_t)rank_of(phase, transfer) << 32 | i;
    }
    uint64_t *spare = NEW(work, uint64_t, most);
    for (uint32_t tile = 0, start = 0; tile < phase->tile_count; start = ends[tile++])
        sort_by_high_bits(order + start, spare, ends[tile] - start, 32);
    ordering->order = order;
}

static struct phase *permute(const struct phase *phase, const uint64_t *order, struct error *error)
{
    struct phase *sorted = phase_allocate_like(phase);
    if (!sorted) {
        error_no_memory(error);
        return NULL;
    }
    sorted->known_independent = true;
    for (uint32_t i = 0, s = 0, d = 0; i < phase->transfer_count; i++) {
        struct transfer from = phase->transfers[(uint32_t)order[i]];
        sorted->transfers[i] = from;
        sorted->transfers[i].first_source = s;
        sorted->transfers[i].first_destination = d;
        for (uint32_t k = 0; k < from.source_count; k++)
            sorted->source_addresses[s++] = phase->source_addresses[from.first_source + k];
        for (uint32_t k = 0; k < from.destination_count; k++, d++) {
            sorted->destination_tiles[d] = phase->destination_tiles[from.first_destination + k];
            sorted->destination_addresses[d] =
                phase->destination_addresses[from.first_destination + k];
        }
    }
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

static uint32_t *list_origins(const struct ordering *ordering, uint32_t count)
{
    const struct phase *phase = ordering->phase;
    uint32_t *origins = calloc((size_t)count + 1, sizeof *origins), *next = origins;
    for (uint32_t i = 0; origins && i < phase->transfer_count; i++) {
        uint32_t origin = ordering->order ? (uint32_t)ordering->order[i] : i;
        for (uint32_t k = 0; k < piece_count(&phase->transfers[origin]); k++)
            *next++ = origin;
    }
    return origins;
}

struct phase *phase_canonical_order(struct phase *phase, uint32_t **origins, struct error *error)
{
    struct ordering ordering = {.phase = phase};
    struct arena kept = {0};
    if (!work_run(&(struct runner){0}, find_order, &ordering, &kept, error))
        return NULL;
    struct phase *result =
        ordering.order ? permute(phase, ordering.order, error) : phase_retain(phase);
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
