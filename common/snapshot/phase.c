#include "common/snapshot/phase.h"

#include <stdlib.h>

#include "common/base/hash_parts.h"

_Static_assert(sizeof(struct transfer) == 16, "transfers are hashed as bytes, so have no padding");

struct phase *phase_retain(struct phase *phase)
{
    atomic_fetch_add_explicit(&phase->references, 1, memory_order_relaxed);
    return phase;
}

/* True if it was the last. */
static bool drop_reference(struct phase *phase)
{
    return atomic_fetch_sub_explicit(&phase->references, 1, memory_order_acq_rel) == 1;
}

void phase_release(struct phase *phase)
{
    if (!phase || !drop_reference(phase))
        return;
    struct phase *owner = phase;
    if (phase->lender) {
        owner = phase->lender;
        free(phase->scratch);
        free(phase);
        if (!drop_reference(owner))
            return;
    }
    free(owner->transfers);
    free(owner->source_addresses);
    free(owner->destination_tiles);
    free(owner->destination_addresses);
    free(owner);
}

struct phase *phase_view(struct phase *phase)
{
    struct phase *view = malloc(sizeof *view);
    if (!view)
        return NULL;
    *view = (struct phase){
        .references = 1,
        .tile_count = phase->tile_count,
        .iterations = phase->iterations,
        .transfer_count = phase->transfer_count,
        .source_count = phase->source_count,
        .destination_count = phase->destination_count,
        .transfers = phase->transfers,
        .source_addresses = phase->source_addresses,
        .destination_tiles = phase->destination_tiles,
        .destination_addresses = phase->destination_addresses,
        .lender = phase_retain(phase->lender ? phase->lender : phase),
    };
    return view;
}

static size_t scratch_size(const struct phase *phase)
{
    return phase->scratch ? phase->tile_count * sizeof *phase->scratch : 0;
}

struct hash phase_hash(const struct phase *phase)
{
    const struct hash parts[] = {
        {phase->tile_count, 0},
        hash_part(phase->transfers, phase->transfer_count * sizeof(struct transfer)),
        hash_part(phase->source_addresses, phase->source_count * sizeof(uint32_t)),
        hash_part(phase->destination_tiles, phase->destination_count * sizeof(uint16_t)),
        hash_part(phase->destination_addresses, phase->destination_count * sizeof(uint32_t)),
    };
    if (!phase->scratch)
        return HASH_OF_PARTS(parts);
    const struct hash both[] = {HASH_OF_PARTS(parts),
                                hash_part(phase->scratch, scratch_size(phase))};
    return HASH_OF_PARTS(both);
}

size_t phase_memory(const struct phase *phase)
{
    return sizeof *phase + scratch_size(phase) + phase->transfer_count * sizeof(struct transfer) +
           phase->source_count * sizeof(uint32_t) +
           phase->destination_count * (sizeof(uint16_t) + sizeof(uint32_t));
}
