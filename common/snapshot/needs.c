#include "common/snapshot/needs.h"

#include "common/base/util.h"

static const struct {
    uint32_t first, last;
    const char *otherwise;
} versions[SPELLING_COUNT] = {
    [SPELLING_ONE_SOURCE] = {1, 1, "has the list source_addresses, not source_address"},
    [SPELLING_SOURCE_LIST] = {2, 4, "has one source_address, not source_addresses"},
    [SPELLING_PAIRED] = {3, 4, "has no width, so Paired64 needs version 3 or 4"},
    [SPELLING_OBJECT] = {1, 3, "has destinations as [tile, address] pairs, not objects"},
    [SPELLING_PAIR] = {4, 4, "has destinations as objects, not [tile, address] pairs"},
};

void needs_add_spellings(struct needs *needs, unsigned spellings, struct transfer_place place)
{
    for (unsigned fresh = spellings & ~needs->spellings; fresh; fresh &= fresh - 1)
        needs->spelling_places[__builtin_ctz(fresh)] = place;
    needs->spellings |= spellings;
}

void needs_add_tiles(struct needs *needs, const struct transfer_spec *spec,
                     struct transfer_place place)
{
    uint32_t highest = max_u32(spec->source, spec->paired ? tile_partner(spec->source) : 0);
    for (size_t i = 0; i < spec->destination_count; i++)
        highest = max_u32(highest, spec->destinations[i].tile);
    if (highest > needs->highest_tile) {
        needs->highest_tile = highest;
        needs->highest_tile_place = place;
    }
}

const struct transfer_place *needs_find_unmet(const struct needs *needs, uint32_t version,
                                              uint32_t tile_count, struct error *error)
{
    for (unsigned i = 0; i < SPELLING_COUNT; i++)
        if (needs->spellings >> i & 1 &&
            (version < versions[i].first || version > versions[i].last)) {
            error_set(error, ERROR_INPUT, "schema_version %u %s", version, versions[i].otherwise);
            return &needs->spelling_places[i];
        }
    if (needs->highest_tile < tile_count)
        return NULL;
    error_set(error, ERROR_INPUT, "tile %u is out of range (0 to %u)", needs->highest_tile,
              tile_count - 1);
    return &needs->highest_tile_place;
}
