#include "common/snapshot/canonical.h"

#include <stdlib.h>

#include "common/base/bytes.h"
#include "common/machine/geometry.h"
#include "common/snapshot/builder.h"
#include "common/snapshot/scratch.h"

enum { PHASE_MAGIC = 0x48505358 /* "XSPH" */ };
enum { FORMAT_PLAIN = 1, FORMAT_WITH_SCRATCH = 2 /* a range for each tile follows the header */ };
enum { MAGIC, FORMAT, TILE_COUNT, TRANSFER_COUNT, HEADER_WORDS };
enum { SOURCE, WORDS, PAIRED, SOURCE_COUNT, DESTINATION_COUNT, TRANSFER_WORDS };

struct loader {
    const char *at, *end;
    struct snapshot_limits limits;
    struct phase_builder builder;
    bool has_scratch;
    struct scratch_range scratch[MAX_TILES];
    struct destination destinations[MAX_TILES];
    uint32_t source_addresses[MAX_ITERATIONS];
};

size_t phase_stored_size(const struct phase *phase)
{
    size_t scratch_words = phase->scratch ? 2 * phase->tile_count : 0;
    return sizeof(uint32_t) *
           (HEADER_WORDS + scratch_words + (size_t)phase->transfer_count * TRANSFER_WORDS +
            phase->source_count + (size_t)phase->destination_count * 2);
}

void phase_store(const struct phase *phase, void *bytes)
{
    const uint32_t header[] = {PHASE_MAGIC, phase->scratch ? FORMAT_WITH_SCRATCH : FORMAT_PLAIN,
                               phase->tile_count, phase->transfer_count};
    bytes = store_words(bytes, header, HEADER_WORDS);
    if (phase->scratch)
        bytes = mempcpy(bytes, phase->scratch, phase->tile_count * sizeof *phase->scratch);
    struct destination room[MAX_TILES];
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        struct transfer_spec spec = phase_transfer_spec(phase, i, room);
        const uint32_t fields[] = {spec.source, spec.words, spec.paired,
                                   (uint32_t)spec.source_count, (uint32_t)spec.destination_count};
        bytes = store_words(bytes, fields, TRANSFER_WORDS);
        bytes = store_words(bytes, spec.source_addresses, spec.source_count);
        bytes = mempcpy(bytes, room, spec.destination_count * sizeof *room);
    }
}

static bool damaged(struct error *error, const char *how)
{
    return error_set(error, ERROR_INPUT, "the stored phase %s", how);
}

static bool take(struct loader *loader, void *into, size_t size, struct error *error)
{
    if (size > (size_t)(loader->end - loader->at)) {
        damaged(error, "is truncated");
        return false;
    }
    memcpy(into, loader->at, size);
    loader->at += size;
    return true;
}

static bool load_transfer(struct loader *loader, struct error *error)
{
    uint32_t fields[TRANSFER_WORDS];
    if (!take(loader, fields, sizeof fields, error))
        return false;
    const struct transfer_spec spec = {
        .source = fields[SOURCE],
        .words = fields[WORDS],
        .paired = fields[PAIRED] == 1,
        .source_count = fields[SOURCE_COUNT],
        .destination_count = fields[DESTINATION_COUNT],
        .source_addresses = loader->source_addresses,
        .destinations = loader->destinations,
    };
    if (fields[PAIRED] > 1)
        return damaged(error, "has an unknown width");
    if (spec.destination_count > MAX_TILES)
        return damaged(error, "has a transfer with more destinations than there are tiles");
    return within_limit(spec.source_count, loader->limits.iterations, "iterations", error) &&
           within_limit(loader->builder.draft.destination_count + spec.destination_count,
                        loader->limits.destinations, "destinations", error) &&
           take(loader, loader->source_addresses, spec.source_count * sizeof(uint32_t), error) &&
           take(loader, loader->destinations, spec.destination_count * sizeof(struct destination),
                error) &&
           phase_builder_add(&loader->builder, &spec, error);
}

static bool load_all(struct loader *loader, struct error *error)
{
    uint32_t header[HEADER_WORDS];
    if (!take(loader, header, sizeof header, error))
        return false;
    if (header[MAGIC] != PHASE_MAGIC)
        return error_set(error, ERROR_INPUT, "not a stored phase");
    loader->has_scratch = header[FORMAT] == FORMAT_WITH_SCRATCH;
    if (header[FORMAT] != FORMAT_PLAIN && !loader->has_scratch)
        return error_set(error, ERROR_INPUT,
                         "the stored phase has format %u; this release reads 1 and 2",
                         header[FORMAT]);
    if (!within_limit(header[TRANSFER_COUNT], loader->limits.transfers, "transfers", error))
        return false;
    if (!tile_count_check(header[TILE_COUNT], error))
        return false;
    loader->builder.tile_count = header[TILE_COUNT];
    if (loader->has_scratch &&
        !take(loader, loader->scratch, header[TILE_COUNT] * sizeof *loader->scratch, error))
        return false;
    for (uint32_t i = 0; i < header[TRANSFER_COUNT]; i++)
        if (!load_transfer(loader, error))
            return false;
    return loader->at == loader->end || damaged(error, "has bytes after its end");
}

struct phase *phase_load(const void *bytes, size_t size, const struct snapshot_limits *limits,
                         struct error *error)
{
    struct loader *loader = malloc(sizeof *loader);
    if (!loader) {
        error_no_memory(error);
        return NULL;
    }
    loader->at = bytes;
    loader->end = loader->at + size;
    loader->limits = snapshot_limits_in_effect(limits);
    loader->builder = (struct phase_builder){0};
    struct phase *phase =
        load_all(loader, error) ? phase_builder_finish(&loader->builder, error) : NULL;
    if (phase && loader->has_scratch) {
        struct phase *plain = phase;
        phase = phase_with_tile_scratch(plain, loader->scratch, error);
        phase_release(plain);
    }
    phase_builder_clear(&loader->builder);
    free(loader);
    return phase;
}
