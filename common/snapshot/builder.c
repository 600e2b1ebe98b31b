#include "common/snapshot/builder.h"

#include <stdlib.h>

#include "common/base/array.h"
#include "common/base/util.h"
#include "common/machine/geometry.h"

static bool make_room(struct phase_builder *builder, size_t more_transfers, size_t more_sources,
                      size_t more_destinations, struct error *error)
{
    struct phase *draft = &builder->draft;
    size_t transfers = draft->transfer_count + more_transfers;
    size_t sources = draft->source_count + more_sources;
    size_t destinations = draft->destination_count + more_destinations;
    if (sources > INT32_MAX || destinations > INT32_MAX)
        return error_set(error, ERROR_LIMIT, "more than %d addresses in one phase", INT32_MAX);
    return (ARRAY_RESERVE(draft->transfers, builder->transfer_room, transfers) &&
            ARRAY_RESERVE(draft->source_addresses, builder->source_room, sources) &&
            ARRAY_RESERVE(draft->destination_tiles, builder->tile_room, destinations) &&
            ARRAY_RESERVE(draft->destination_addresses, builder->address_room, destinations)) ||
           error_no_memory(error);
}

void phase_builder_reserve(struct phase_builder *builder, size_t count)
{
    struct error ignored; /* adding will meet it again */
    if (count <= INT32_MAX)
        make_room(builder, count, count, count, &ignored);
}

/* The tiles are distinct and few, so a bitmap sorts them in linear time. */
static void sort_destinations(uint16_t *tiles, uint32_t *addresses, size_t count)
{
    uint64_t present[MAX_TILES / 64] = {0};
    uint32_t address_of[MAX_TILES];
    for (size_t i = 0; i < count; i++) {
        present[tiles[i] / 64] |= UINT64_C(1) << tiles[i] % 64;
        address_of[tiles[i]] = addresses[i];
    }
    for (size_t word = 0; word < COUNT_OF(present); word++)
        for (uint64_t bits = present[word]; bits; bits &= bits - 1) {
            size_t tile = word * 64 + (size_t)__builtin_ctzll(bits);
            *tiles++ = (uint16_t)tile;
            *addresses++ = address_of[tile];
        }
}

static void append_destinations(struct phase *draft, const struct destination *list, size_t count)
{
    uint16_t *tiles = draft->destination_tiles + draft->destination_count;
    uint32_t *addresses = draft->destination_addresses + draft->destination_count;
    bool ascending = true;
    for (size_t i = 0; i < count; i++) {
        tiles[i] = (uint16_t)list[i].tile;
        addresses[i] = list[i].address;
        ascending &= i == 0 || list[i - 1].tile < list[i].tile;
    }
    if (!ascending)
        sort_destinations(tiles, addresses, count);
    draft->destination_count += (uint32_t)count;
}

bool phase_builder_add(struct phase_builder *builder, const struct transfer_spec *spec,
                       struct error *error)
{
    if (!tile_count_check(builder->tile_count, error))
        return false;
    if (!transfer_check(spec, builder->tile_count, error))
        return error_prefix(error, "transfer %u", builder->draft.transfer_count);
    return phase_builder_append(builder, spec, error);
}

bool phase_builder_append(struct phase_builder *builder, const struct transfer_spec *spec,
                          struct error *error)
{
    struct phase *draft = &builder->draft;
    if (!make_room(builder, 1, spec->source_count, spec->destination_count, error))
        return false;
    draft->transfers[draft->transfer_count++] = (struct transfer){
        .first_source = draft->source_count,
        .first_destination = draft->destination_count,
        .source_count = (uint16_t)spec->source_count,
        .destination_count = (uint16_t)spec->destination_count,
        .source = spec->source & 0x1fff,
        .words = spec->words & 0x3ffff,
        .paired = spec->paired,
    };
    for (size_t i = 0; i < spec->source_count; i++)
        draft->source_addresses[draft->source_count++] = spec->source_addresses[i];
    draft->iterations = max_u32(draft->iterations, (uint32_t)spec->source_count);
    draft->longest = max_u32(draft->longest, spec->words);
    append_destinations(draft, spec->destinations, spec->destination_count);
    return true;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

struct unicast_cursor phase_builder_open_unicasts(const struct phase_builder *builder,
                                                  uint64_t most)
{
    const struct phase *draft = &builder->draft;
    if (!draft->transfer_count)
        return (struct unicast_cursor){0};
    uint64_t room = least(most, builder->transfer_room - draft->transfer_count);
    room = least(room, least(builder->source_room, INT32_MAX) - draft->source_count);
    room = least(room, least(least(builder->tile_room, builder->address_room), INT32_MAX) -
                           draft->destination_count);
    return (struct unicast_cursor){
        .transfers = draft->transfers + draft->transfer_count,
        .source_addresses = draft->source_addresses + draft->source_count,
        .destination_tiles = draft->destination_tiles + draft->destination_count,
        .destination_addresses = draft->destination_addresses + draft->destination_count,
        .first_source = draft->source_count,
        .first_destination = draft->destination_count,
        .tile_count = builder->tile_count,
        .room = (uint32_t)room,
    };
}

void phase_builder_close_unicasts(struct phase_builder *builder, struct unicast_cursor cursor)
{
    struct phase *draft = &builder->draft;
    draft->transfer_count += cursor.count;
    draft->source_count += cursor.count;
    draft->destination_count += cursor.count;
    draft->longest = max_u32(draft->longest, cursor.longest);
}

static void *trimmed(void *items, size_t count, size_t item_size)
{
    void *smaller = count ? realloc(items, count * item_size) : NULL;
    return smaller ? smaller : items;
}

struct phase *phase_builder_finish(struct phase_builder *builder, struct error *error)
{
    struct phase *phase = NULL;
    if (tile_count_check(builder->tile_count, error)) {
        phase = malloc(sizeof *phase);
        if (!phase)
            error_no_memory(error);
    }
    if (!phase) {
        phase_builder_clear(builder);
        return NULL;
    }
    const struct phase *draft = &builder->draft;
    *phase = (struct phase){
        .references = 1,
        .tile_count = builder->tile_count,
        .iterations = max_u32(draft->iterations, 1),
        .longest = draft->longest,
        .transfer_count = draft->transfer_count,
        .source_count = draft->source_count,
        .destination_count = draft->destination_count,
        .transfers = trimmed(draft->transfers, draft->transfer_count, sizeof(struct transfer)),
        .source_addresses = trimmed(draft->source_addresses, draft->source_count, sizeof(uint32_t)),
        .destination_tiles =
            trimmed(draft->destination_tiles, draft->destination_count, sizeof(uint16_t)),
        .destination_addresses =
            trimmed(draft->destination_addresses, draft->destination_count, sizeof(uint32_t)),
    };
    *builder = (struct phase_builder){.tile_count = builder->tile_count};
    return phase;
}

void phase_builder_clear(struct phase_builder *builder)
{
    free(builder->draft.transfers);
    free(builder->draft.source_addresses);
    free(builder->draft.destination_tiles);
    free(builder->draft.destination_addresses);
    *builder = (struct phase_builder){.tile_count = builder->tile_count};
}

struct transfer_spec phase_transfer_spec(const struct phase *phase, uint32_t index,
                                         struct destination *room)
{
    const struct transfer *transfer = &phase->transfers[index];
    for (uint32_t i = 0, at = transfer->first_destination; i < transfer->destination_count; i++)
        room[i] = (struct destination){phase->destination_tiles[at + i],
                                       phase->destination_addresses[at + i]};
    return (struct transfer_spec){
        .source = transfer->source,
        .words = transfer->words,
        .paired = transfer->paired,
        .source_count = transfer->source_count,
        .destination_count = transfer->destination_count,
        .source_addresses = phase->source_addresses + transfer->first_source,
        .destinations = room,
    };
}
