/*
 * One exchange phase, in canonical form: the problem that the scheduler solves.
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

#include "common/base/hash.h"

struct transfer {
    uint32_t first_source;      /* into source_addresses */
    uint32_t first_destination; /* into destination_tiles and destination_addresses */
    uint16_t source_count;      /* later iterations keep the last address */
    uint16_t destination_count;
    uint16_t source;     /* a logical tile */
    uint16_t words : 15; /* of 4 bytes, at either width */
    uint16_t paired : 1; /* Paired64 */
};

struct phase {
    atomic_uint references;
    uint32_t tile_count;
    uint32_t iterations; /* the largest source_count, and at least 1 */
    uint32_t transfer_count, source_count, destination_count;
    struct transfer *transfers; /* in list order; so are the three arrays below */
    uint32_t *source_addresses;
    uint16_t *destination_tiles; /* ascending within each transfer */
    uint32_t *destination_addresses;
};

static inline uint32_t phase_source_address(const struct phase *phase,
                                            const struct transfer *transfer, uint32_t iteration)
{
    uint32_t last = transfer->source_count - 1U;
    return phase->source_addresses[transfer->first_source + (iteration < last ? iteration : last)];
}

struct phase *phase_retain(struct phase *phase);
void phase_release(struct phase *phase); /* accepts NULL */

/* Of the canonical form and the tile count. */
struct hash phase_hash(const struct phase *phase);

size_t phase_memory(const struct phase *phase);

#endif
