#include "common/snapshot/phase.h"

#include <stdlib.h>
#include <string.h>

#define XXH_STATIC_LINKING_ONLY
#include "common/base/array.h"
#include "common/base/hash_parts.h"
#include "common/base/quad.h"

enum { HASH_BATCH = 512, LEAST_SPREAD_TRANSFERS = 1 << 16 };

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

static struct phase *copy_counts(const struct phase *phase)
{
    struct phase *copy = malloc(sizeof *copy);
    if (copy)
        *copy = (struct phase){
            .references = 1,
            .tile_count = phase->tile_count,
            .iterations = phase->iterations,
            .longest = phase->longest,
            .transfer_count = phase->transfer_count,
            .source_count = phase->source_count,
            .destination_count = phase->destination_count,
        };
    return copy;
}

struct phase *phase_allocate_like(const struct phase *phase)
{
    struct phase *like = copy_counts(phase);
    if (!like)
        return NULL;
    like->transfers = block_allocate(phase->transfer_count * sizeof(struct transfer));
    like->source_addresses = block_allocate(phase->source_count * sizeof(uint32_t));
    like->destination_tiles = block_allocate(phase->destination_count * sizeof(uint16_t));
    like->destination_addresses = block_allocate(phase->destination_count * sizeof(uint32_t));
    if (like->transfers && like->source_addresses && like->destination_tiles &&
        like->destination_addresses)
        return like;
    phase_release(like);
    return NULL;
}

struct phase *phase_view(struct phase *phase)
{
    struct phase *view = copy_counts(phase);
    if (!view)
        return NULL;
    view->known_independent = phase->known_independent;
    view->transfers = phase->transfers;
    view->source_addresses = phase->source_addresses;
    view->destination_tiles = phase->destination_tiles;
    view->destination_addresses = phase->destination_addresses;
    view->lender = phase_retain(phase->lender ? phase->lender : phase);
    return view;
}

/*
 * Keys are stored, so these bytes are fixed: the last word of a transfer has its source in bits 0
 * to 12, the top three bits of its length in 13 to 15, the rest in 16 to 30, and its width in 31.
 */
static struct hash hash_transfers(const struct phase *phase)
{
    quad batch[HASH_BATCH];
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    for (uint32_t first = 0; first < phase->transfer_count; first += HASH_BATCH) {
        uint32_t count = min_u32(phase->transfer_count - first, HASH_BATCH);
        for (uint32_t i = 0; i < count; i++) {
            quad words = quad_load(&phase->transfers[first + i]);
            batch[i] = (words & (quad){~0U, ~0U, ~0U, 0x80001fff}) |
                       (words << 3 & (quad){0, 0, 0, 0x7fff0000}) |
                       (words >> 15 & (quad){0, 0, 0, 0xe000});
        }
        XXH3_128bits_update(&state, batch, count * sizeof batch[0]);
    }
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    return (struct hash){hash.low64, hash.high64};
}

static size_t scratch_size(const struct phase *phase)
{
    return phase->scratch ? phase->tile_count * sizeof *phase->scratch : 0;
}

struct phase_hasher {
    const struct phase *phase;
    struct hash parts[5];
};

static void hash_half(void *argument, size_t index)
{
    const struct phase *phase = ((struct phase_hasher *)argument)->phase;
    struct hash *parts = ((struct phase_hasher *)argument)->parts;
    if (index == 0) {
        parts[1] = hash_transfers(phase);
        return;
    }
    parts[2] = hash_part(phase->source_addresses, phase->source_count * sizeof(uint32_t));
    parts[3] = hash_part(phase->destination_tiles, phase->destination_count * sizeof(uint16_t));
    parts[4] = hash_part(phase->destination_addresses, phase->destination_count * sizeof(uint32_t));
}

struct hash phase_hash_on(const struct phase *phase, const struct runner *runner)
{
    struct phase_hasher hasher = {phase, {{phase->tile_count, 0}}};
    runner_for_each(runner_if(runner, phase->transfer_count >= LEAST_SPREAD_TRANSFERS), 2,
                    hash_half, &hasher);
    if (!phase->scratch)
        return HASH_OF_PARTS(hasher.parts);
    const struct hash both[] = {HASH_OF_PARTS(hasher.parts),
                                hash_part(phase->scratch, scratch_size(phase))};
    return HASH_OF_PARTS(both);
}

struct hash phase_hash(const struct phase *phase)
{
    return phase_hash_on(phase, &(struct runner){0});
}

size_t phase_memory(const struct phase *phase)
{
    return sizeof *phase + scratch_size(phase) + phase->transfer_count * sizeof(struct transfer) +
           phase->source_count * sizeof(uint32_t) +
           phase->destination_count * (sizeof(uint16_t) + sizeof(uint32_t));
}
