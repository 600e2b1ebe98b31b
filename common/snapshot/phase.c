#include "common/snapshot/phase.h"

#include <stdlib.h>

#include "common/base/hash_parts.h"

_Static_assert(sizeof(struct transfer) == 16, "transfers are hashed as bytes, so have no padding");

struct phase *phase_retain(struct phase *phase)
{
    atomic_fetch_add_explicit(&phase->references, 1, memory_order_relaxed);
    return phase;
}

void phase_release(struct phase *phase)
{
    if (!phase || atomic_fetch_sub_explicit(&phase->references, 1, memory_order_acq_rel) > 1)
        return;
    free(phase->transfers);
    free(phase->source_addresses);
    free(phase->destination_tiles);
    free(phase->destination_addresses);
    free(phase);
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
    return HASH_OF_PARTS(parts);
}

size_t phase_memory(const struct phase *phase)
{
    return sizeof *phase + phase->transfer_count * sizeof(struct transfer) +
           phase->source_count * sizeof(uint32_t) +
           phase->destination_count * (sizeof(uint16_t) + sizeof(uint32_t));
}
