/*
 * A shape's name: all that the search may know, and nothing that depends on where buffers lie.
 * Addresses and elements are replaced by labels, given out on each tile in order of first use.
 */
#define XXH_STATIC_LINKING_ONLY
#include <string.h>

#include "common/base/hash_parts.h"
#include "common/machine/geometry.h"
#include "common/schedule/shape/shape.h"

/* Hashes a long series of numbers, a block at a time. */
struct digest {
    struct hash so_far;
    uint32_t numbers[1020];
    uint32_t count;
};

static void flush(struct digest *digest)
{
    digest->so_far = hash_part(digest, sizeof digest->so_far + digest->count * sizeof(uint32_t));
    digest->count = 0;
}

static inline void feed(struct digest *digest, uint32_t number)
{
    digest->numbers[digest->count++] = number;
    if (digest->count == sizeof digest->numbers / sizeof number)
        flush(digest);
}

static void feed_transfers(struct digest *digest, const struct phase *phase)
{
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        const struct transfer *t = &phase->transfers[i];
        feed(digest, (uint32_t)t->source << 16 | t->destination_count);
        feed(digest,
             (uint32_t)t->words << 2 | (uint32_t)t->paired << 1 | transfer_is_patched(phase, t));
    }
}

/* R9. With scratch, any receiver may be given its partner. */
static bool can_be_paired(const struct phase *phase, const struct transfer *transfer)
{
    const uint16_t *tiles = &phase->destination_tiles[transfer->first_destination];
    bool has_pair = phase->scratch != NULL;
    for (uint32_t i = 1; i < transfer->destination_count && !has_pair; i++)
        has_pair = tiles[i] == tile_partner(tiles[i - 1]);
    return has_pair && transfer->words > 1 && tile_partner(transfer->source) < phase->tile_count;
}

static void feed_alignments(struct digest *digest, const struct phase *phase)
{
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        const struct transfer *t = &phase->transfers[i];
        if (!can_be_paired(phase, t))
            continue;
        uint32_t alignments = 0; /* a bit for each that occurs */
        for (uint32_t k = 0; k < t->source_count; k++)
            alignments |= 1U << phase_source_address(phase, t, k) / WORD_BYTES % 2;
        feed(digest, alignments);
        for (uint32_t k = 0; k < t->destination_count; k++)
            feed(digest, phase->destination_addresses[t->first_destination + k] / WORD_BYTES % 2);
    }
}

/* By word address: the number of the last write's end or start that lay there. */
static void feed_writes(struct digest *digest, const struct shape *shape,
                        const struct accesses *writes, uint32_t *seen)
{
    for (uint32_t tile = 0; tile < shape->phase->tile_count; tile++) {
        uint32_t first = 2 * writes->starts[tile];
        for (uint32_t w = writes->starts[tile]; w < writes->starts[tile + 1]; w++) {
            uint32_t start = access_start(writes->items[w]), end = access_end(writes->items[w]);
            feed(digest, seen[start] > first ? seen[start] : 0);
            feed(digest, seen[end] > first ? seen[end] : 0);
            seen[start] = 2 * w + 1;
            seen[end] = 2 * w + 2;
        }
    }
}

struct element_labels {
    uint8_t count, of[ELEMENT_COUNT];
};

static uint32_t relabel(struct element_labels *labels, uint32_t elements)
{
    uint32_t labelled = 0;
    for (; elements; elements &= elements - 1) {
        uint8_t *label = &labels->of[__builtin_ctz(elements)];
        *label = *label ? *label : ++labels->count;
        labelled |= 1U << *label;
    }
    return labelled;
}

static void feed_elements(struct digest *digest, const struct shape *shape,
                          struct element_labels *labels)
{
    const struct phase *phase = shape->phase;
    for (uint32_t i = 0; i < phase->transfer_count; i++)
        feed(digest, relabel(&labels[phase->transfers[i].source], shape->read_elements[i]));
    for (uint32_t d = 0; d < phase->destination_count; d++)
        feed(digest, relabel(&labels[phase->destination_tiles[d]], shape->write_elements[d]));
}

struct naming {
    const struct shape *shape;
    bool may_pair;
    struct hash *hash;
};

static void name_shape(struct work *work, void *argument, size_t index)
{
    (void)index;
    const struct shape *shape = ((struct naming *)argument)->shape;
    const struct phase *phase = shape->phase;
    struct digest digest = {.count = 0};
    feed(&digest, phase->tile_count);
    feed(&digest, phase->transfer_count);
    feed(&digest, (shape->read_elements != NULL) + 2U * (shape->dependent != NULL));
    feed_transfers(&digest, phase);
    if (((struct naming *)argument)->may_pair)
        feed_alignments(&digest, phase);
    struct accesses writes = gather_writes(work, shape);
    feed_writes(&digest, shape, &writes, ZEROED(work, uint32_t, MEMORY_WORDS + 1));
    if (shape->read_elements)
        feed_elements(&digest, shape, ZEROED(work, struct element_labels, phase->tile_count));
    flush(&digest);
    struct hash parts[4] = {
        digest.so_far,
        hash_part(phase->destination_tiles, phase->destination_count * sizeof(uint16_t)),
    };
    if (shape->dependent) {
        const uint32_t *starts = shape->follower_starts;
        parts[2] = hash_part(starts, (phase->transfer_count + (size_t)1) * sizeof *starts);
        parts[3] = hash_part(shape->followers, starts[phase->transfer_count] * sizeof *starts);
    }
    *((struct naming *)argument)->hash = HASH_OF_PARTS(parts);
}

bool shape_hash(const struct shape *shape, const struct schedule_options *options,
                struct hash *hash, struct error *error)
{
    return work_run(&(struct runner){0}, name_shape,
                    &(struct naming){shape, options->select_widths, hash}, NULL, error);
}
