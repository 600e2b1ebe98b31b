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

/*
 * The pieces are about equal, so that none is awkwardly short, and all but the last are even, so
 * that they keep the transfer's alignment. No transfer writes what it reads, so they do as it does.
 */
static bool add_pieces(struct phase_builder *builder, const struct phase *phase, uint32_t index,
                       uint32_t *sources, struct error *error)
{
    struct destination destinations[MAX_TILES];
    struct transfer_spec spec = phase_transfer_spec(phase, index, destinations);
    spec.source_addresses =
        memcpy(sources, spec.source_addresses, spec.source_count * sizeof *sources);
    uint32_t left = spec.words;
    for (uint32_t pieces = piece_count(&phase->transfers[index]); pieces > 0; pieces--) {
        uint32_t share = (left + pieces - 1) / pieces;
        spec.words = min_u32(share + share % 2, left);
        if (!phase_builder_append(builder, &spec, error))
            return false;
        left -= spec.words;
        for (size_t i = 0; i < spec.source_count; i++)
            sources[i] += spec.words * WORD_BYTES;
        for (size_t i = 0; i < spec.destination_count; i++)
            destinations[i].address += spec.words * WORD_BYTES;
    }
    return true;
}

/* Takes over the reference, and passes on a NULL. */
static struct phase *cut_long_transfers(struct phase *phase, struct error *error)
{
    if (!phase || phase->longest <= MAX_ITEMS)
        return phase;
    struct phase_builder builder = {.tile_count = phase->tile_count};
    uint32_t *sources = calloc(phase->iterations, sizeof *sources);
    bool added = sources || error_no_memory(error);
    for (uint32_t i = 0; added && i < phase->transfer_count; i++)
        added = add_pieces(&builder, phase, i, sources, error);
    struct phase *cut = added ? phase_builder_finish(&builder, error) : NULL;
    phase_builder_clear(&builder);
    free(sources);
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
