/* The only way to make a phase: a transfer at a time, each checked against docs/formats.md. */
#ifndef XSCHED_SNAPSHOT_BUILDER_H
#define XSCHED_SNAPSHOT_BUILDER_H

#include <stddef.h>

#include "common/base/error.h"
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

#endif
