/*
 * One exchange phase: the problem that the scheduler solves.
 *
 * A phase is valid by construction and never changes once built, so threads share it freely. It
 * holds no id, since equal phases are one problem whatever they are called.
 */
#ifndef XSCHED_SNAPSHOT_PHASE_H
#define XSCHED_SNAPSHOT_PHASE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/bytes.h"
#include "common/base/hash.h"
#include "common/base/runner.h"
#include "common/base/util.h"
#include "common/machine/memory.h"

struct transfer {
    uint32_t first_source;      /* into source_addresses */
    uint32_t first_destination; /* into destination_tiles and destination_addresses */
    uint16_t source_count;      /* later iterations keep the last address */
    uint16_t destination_count;
    uint32_t source : 13; /* a logical tile */
    uint32_t words : 18;  /* of 4 bytes, at either width */
    uint32_t paired : 1;  /* Paired64 */
};

/* Equal for transfers that have the same source, length, width and counts. */
static inline uint64_t transfer_kind(const struct transfer *transfer)
{
    return load_u64((const char *)transfer + offsetof(struct transfer, source_count));
}

/* Memory that rows may overwrite (scratch.h). A tile that has none has a range of zeros. */
struct scratch_range {
    uint32_t address, bytes;
};

struct phase {
    atomic_uint references;
    uint32_t tile_count;
    uint32_t iterations;    /* the largest source_count, and at least 1 */
    uint32_t longest;       /* the most words in a transfer */
    bool known_independent; /* spares phase_is_independent its work; false says nothing */
    uint32_t transfer_count, source_count, destination_count;
    struct transfer *transfers; /* in list order; so are the three arrays below */
    uint32_t *source_addresses;
    uint16_t *destination_tiles; /* ascending within each transfer */
    uint32_t *destination_addresses;
    struct scratch_range *scratch; /* by tile; NULL if no tile has any */
    struct phase *lender;          /* if not NULL, it owns the arrays other than `scratch` */
};

static inline struct scratch_range phase_scratch(const struct phase *phase, uint32_t tile)
{
    return phase->scratch ? phase->scratch[tile] : (struct scratch_range){0};
}

/* How many words of an access lie in the range. */
static inline uint32_t scratch_overlap(struct scratch_range range, uint32_t address, uint32_t words)
{
    uint32_t start = max_u32(address, range.address);
    uint32_t end = min_u32(address + words * WORD_BYTES, range.address + range.bytes);
    return start < end ? (end - start) / WORD_BYTES : 0;
}

static inline uint32_t phase_source_address(const struct phase *phase,
                                            const struct transfer *transfer, uint32_t iteration)
{
    uint32_t last = transfer->source_count - 1U;
    return phase->source_addresses[transfer->first_source + (iteration < last ? iteration : last)];
}

/* A bit for each memory element that it reads, in any iteration. */
static inline uint32_t transfer_read_elements(const struct phase *phase,
                                              const struct transfer *transfer)
{
    uint32_t elements = 0;
    for (uint32_t i = 0; i < transfer->source_count; i++)
        elements |=
            memory_elements(phase->source_addresses[transfer->first_source + i], transfer->words);
    return elements;
}

struct phase *phase_retain(struct phase *phase);
void phase_release(struct phase *phase); /* accepts NULL */

/* With the same counts and no scratch, for the caller to fill. NULL when out of memory. */
struct phase *phase_allocate_like(const struct phase *phase);

/* A phase that borrows this one's transfers, and has no scratch yet. NULL when out of memory. */
struct phase *phase_view(struct phase *phase);

/* Of the transfers in their order, the tile count, and the scratch if there is any. */
struct hash phase_hash(const struct phase *phase);
struct hash phase_hash_on(const struct phase *phase, const struct runner *runner); /* the same */

size_t phase_memory(const struct phase *phase);

#endif
