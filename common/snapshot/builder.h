/* The only way to make a phase: a transfer at a time, each checked against docs/formats.md. */
#ifndef XSCHED_SNAPSHOT_BUILDER_H
#define XSCHED_SNAPSHOT_BUILDER_H

#include <stddef.h>

#include "common/base/error.h"
#include "common/base/quad.h"
#include "common/snapshot/phase.h"

enum { MAX_ITERATIONS = UINT16_MAX };

struct destination {
    uint32_t tile, address;
};

/* A transfer as its maker gives it. Nothing in it is trusted, and the arrays are only read. */
struct transfer_spec {
    uint32_t source, words;
    bool paired;
    size_t source_count, destination_count;
    const uint32_t *source_addresses;
    const struct destination *destinations; /* in any order */
};

/* Start with `struct phase_builder builder = {.tile_count = N};`, and end with finish or clear. */
struct phase_builder {
    uint32_t tile_count;
    struct phase draft;
    size_t transfer_room, source_room, tile_room, address_room;
};

/* A refusal names the transfer's index and the cause, and leaves the builder as it was. */
bool phase_builder_add(struct phase_builder *builder, const struct transfer_spec *spec,
                       struct error *error);

/* A hint that this many transfers are coming, which spares the arrays their growth. */
void phase_builder_reserve(struct phase_builder *builder, size_t count);

/* Both leave the builder empty and fit for another phase, even on failure. */
struct phase *phase_builder_finish(struct phase_builder *builder, struct error *error);
void phase_builder_clear(struct phase_builder *builder);

/* The checks alone. The message has the cause and no place. */
bool tile_count_check(uint32_t tile_count, struct error *error);
bool transfer_check(const struct transfer_spec *spec, uint32_t tile_count, struct error *error);

/* The rest of phase_builder_add, for a transfer that has passed transfer_check. */
bool phase_builder_append(struct phase_builder *builder, const struct transfer_spec *spec,
                          struct error *error);

/* A phase's transfer, to copy or alter. It borrows the phase, and room for MAX_TILES entries. */
struct transfer_spec phase_transfer_spec(const struct phase *phase, uint32_t index,
                                         struct destination *room);

/*
 * A quicker way to add a series of Word32 transfers, each from one address to one tile: open a
 * cursor, add while `count < room`, and close it before any other use of the builder. The room is
 * what the builder happens to have, and may be none.
 */
struct unicast {
    uint32_t source, source_address, words;
    struct destination to;
};

struct unicast_cursor {
    struct transfer *transfers;
    uint32_t *source_addresses, *destination_addresses;
    uint16_t *destination_tiles;
    uint32_t first_source, first_destination, tile_count, longest;
    uint32_t count, room;
};

struct unicast_cursor phase_builder_open_unicasts(const struct phase_builder *builder,
                                                  uint64_t most);
void phase_builder_close_unicasts(struct phase_builder *builder, struct unicast_cursor cursor);

/* False, and adds nothing, for a transfer that transfer_check would refuse. */
static inline bool unicast_add(struct unicast_cursor *cursor, struct unicast unicast)
{
    uint32_t lowest = min_u32(unicast.source_address, unicast.to.address);
    uint64_t highest = max_u32(unicast.source_address, unicast.to.address);
    if (max_u32(unicast.source, unicast.to.tile) >= cursor->tile_count ||
        unicast.source == unicast.to.tile || unicast.words == 0 || lowest < MEMORY_START ||
        highest + (uint64_t)unicast.words * WORD_BYTES > MEMORY_END ||
        (unicast.source_address | unicast.to.address) % WORD_BYTES)
        return false;
    uint32_t i = cursor->count++;
    quad_store(&cursor->transfers[i], /* in one store, since bit fields would be read back */
               (quad){cursor->first_source + i, cursor->first_destination + i, 1 | 1 << 16,
                      unicast.source | unicast.words << 13});
    cursor->source_addresses[i] = unicast.source_address;
    cursor->destination_tiles[i] = (uint16_t)unicast.to.tile;
    cursor->destination_addresses[i] = unicast.to.address;
    cursor->longest = max_u32(cursor->longest, unicast.words);
    return true;
}

#endif
