/* What makes a transfer valid. */
#include "common/snapshot/builder.h"

#include "common/machine/geometry.h"
#include "common/machine/memory.h"

struct tile_set {
    uint64_t bits[MAX_TILES / 64];
};

static bool set_has(const struct tile_set *set, uint32_t tile)
{
    return set->bits[tile / 64] >> tile % 64 & 1;
}

bool tile_count_check(uint32_t tile_count, struct error *error)
{
    if (tile_count >= 1 && tile_count <= MAX_TILES)
        return true;
    return error_set(error, ERROR_INPUT, "tile_count %u is out of range (1 to %d)", tile_count,
                     MAX_TILES);
}

static inline bool check_tile(const char *role, uint32_t tile, uint32_t tile_count,
                              struct error *error)
{
    return tile < tile_count ||
           error_set(error, ERROR_INPUT, "%s tile %u is out of range (0 to %u)", role, tile,
                     tile_count - 1);
}

static inline bool check_address(const char *role, uint32_t address,
                                 const struct transfer_spec *spec, struct error *error)
{
    if (address < MEMORY_START || address > MEMORY_END - spec->words * WORD_BYTES)
        return error_set(error, ERROR_INPUT,
                         "%s address %u is out of range: %u words at %#x are not within tile "
                         "memory (%#x up to %#x)",
                         role, address, spec->words, address, MEMORY_START, MEMORY_END);
    if (address & (spec->paired ? 7 : 3))
        return error_set(error, ERROR_INPUT, "%s address %u is misaligned: %s", role, address,
                         spec->paired ? "Paired64 needs a multiple of 8"
                                      : "it must be a multiple of 4");
    return true;
}

static bool check_counts(const struct transfer_spec *spec, struct error *error)
{
    if (spec->words < 1 || spec->words > MAX_TRANSFER_WORDS)
        return error_set(error, ERROR_INPUT, "words %u is out of range (1 to %d)", spec->words,
                         MAX_TRANSFER_WORDS);
    if (spec->source_count == 0)
        return error_set(error, ERROR_INPUT, "source_addresses is empty");
    if (spec->source_count > MAX_ITERATIONS)
        return error_set(error, ERROR_LIMIT, "more than %d source addresses", MAX_ITERATIONS);
    if (spec->destination_count == 0)
        return error_set(error, ERROR_INPUT, "destinations is empty");
    return true;
}

static bool check_loopback(const struct transfer_spec *spec, uint32_t address, struct error *error)
{
    if (spec->destination_count == 1)
        return error_set(error, ERROR_INPUT, "source tile %u is its own only destination",
                         spec->source);
    uint32_t written = memory_elements(address, spec->words);
    for (size_t i = 0; i < spec->source_count; i++)
        if (written & memory_elements(spec->source_addresses[i], spec->words))
            return error_set(error, ERROR_INPUT,
                             "the loopback on tile %u reads at %#x and writes at %#x, which share "
                             "a memory element",
                             spec->source, spec->source_addresses[i], address);
    return true;
}

static bool collect_tiles(const struct transfer_spec *spec, struct tile_set *set,
                          struct error *error)
{
    *set = (struct tile_set){0};
    for (size_t i = 0; i < spec->destination_count; i++) {
        uint32_t tile = spec->destinations[i].tile;
        if (set_has(set, tile))
            return error_set(error, ERROR_INPUT, "duplicate destination tile %u", tile);
        set->bits[tile / 64] |= UINT64_C(1) << tile % 64;
    }
    return true;
}

/* R9 */
static bool check_pairing(const struct transfer_spec *spec, const struct tile_set *receivers,
                          uint32_t tile_count, struct error *error)
{
    if (spec->words % 2)
        return error_set(error, ERROR_INPUT, "Paired64 needs an even number of words, not %u",
                         spec->words);
    if (tile_partner(spec->source) >= tile_count)
        return error_set(error, ERROR_INPUT,
                         "Paired64 needs the partner of source tile %u, which is out of range",
                         spec->source);
    for (size_t i = 0; i < spec->destination_count; i++) {
        uint32_t tile = spec->destinations[i].tile;
        if (!set_has(receivers, tile_partner(tile)))
            return error_set(error, ERROR_INPUT,
                             "Paired64 needs whole pairs: destination tile %u lacks its partner %u",
                             tile, tile_partner(tile));
    }
    return true;
}

bool transfer_check(const struct transfer_spec *spec, uint32_t tile_count, struct error *error)
{
    if (!check_counts(spec, error) || !check_tile("source", spec->source, tile_count, error))
        return false;
    for (size_t i = 0; i < spec->source_count; i++)
        if (!check_address("source", spec->source_addresses[i], spec, error))
            return false;

    bool ascending = true;
    for (size_t i = 0; i < spec->destination_count; i++) {
        struct destination to = spec->destinations[i];
        if (!check_tile("destination", to.tile, tile_count, error) ||
            !check_address("destination", to.address, spec, error) ||
            (to.tile == spec->source && !check_loopback(spec, to.address, error)))
            return false;
        ascending &= i == 0 || spec->destinations[i - 1].tile < to.tile;
    }
    if (ascending && !spec->paired)
        return true;

    struct tile_set receivers;
    return collect_tiles(spec, &receivers, error) &&
           (!spec->paired || check_pairing(spec, &receivers, tile_count, error));
}
