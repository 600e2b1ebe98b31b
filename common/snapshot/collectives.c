/*
 * Every tile has a send buffer and a receive buffer, each an array of blocks. In place, the one
 * follows the other in the same element; an all-gather in place sends from the receive buffer.
 * Tiles left over after the last whole group form a smaller one.
 */
#include "common/snapshot/collectives.h"

#include <string.h>

#include "common/base/random.h"
#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/machine/memory.h"
#include "common/snapshot/builder.h"

/* Apart, the send buffer has the narrow elements and the receive buffer has the wide ones. */
enum { RECEIVE_BUFFER = MEMORY_WIDE_START };

struct pattern {
    uint32_t tile_count, group, words;
    bool in_place;
    uint64_t random;

    uint32_t send_buffer, send_end;
    uint32_t blocks_received[MAX_TILES]; /* one more than the last block that each tile writes */
    struct destination destinations[MAX_TILES];
    size_t destination_count;

    struct phase_builder builder;
    bool ok;
    struct error *error;
};

static uint32_t block_address(struct pattern *pattern, uint32_t buffer, uint32_t end,
                              uint32_t block)
{
    uint64_t bytes = (uint64_t)pattern->words * WORD_BYTES;
    if (pattern->ok && buffer + (block + UINT64_C(1)) * bytes > end)
        pattern->ok = error_set(pattern->error, ERROR_INPUT,
                                "%u blocks of %u words do not fit in a tile's buffer", block + 1,
                                pattern->words);
    return (uint32_t)(buffer + block * bytes);
}

static uint32_t receive_address(struct pattern *pattern, uint32_t block)
{
    return block_address(pattern, RECEIVE_BUFFER, MEMORY_END, block);
}

static uint32_t send_address(struct pattern *pattern, uint32_t block)
{
    return block_address(pattern, pattern->send_buffer, pattern->send_end, block);
}

static void add_receiver(struct pattern *pattern, uint32_t tile, uint32_t block)
{
    pattern->blocks_received[tile] = max_u32(pattern->blocks_received[tile], block + 1);
    pattern->destinations[pattern->destination_count++] =
        (struct destination){tile, receive_address(pattern, block)};
}

/* Sends to the receivers that were added since the last send, if any. */
static void send_from(struct pattern *pattern, uint32_t tile, uint32_t address)
{
    struct transfer_spec spec = {.source = tile,
                                 .words = pattern->words,
                                 .source_count = 1,
                                 .source_addresses = &address,
                                 .destination_count = pattern->destination_count,
                                 .destinations = pattern->destinations};
    if (pattern->ok && spec.destination_count)
        pattern->ok = phase_builder_add(&pattern->builder, &spec, pattern->error);
    pattern->destination_count = 0;
}

static uint32_t rank_of(const struct pattern *pattern, uint32_t tile)
{
    return tile % pattern->group;
}

static uint32_t group_start(const struct pattern *pattern, uint32_t tile)
{
    return tile - rank_of(pattern, tile);
}

static uint32_t group_end(const struct pattern *pattern, uint32_t tile)
{
    return min_u32(group_start(pattern, tile) + pattern->group, pattern->tile_count);
}

static void add_rest_of_group(struct pattern *pattern, uint32_t tile, uint32_t block)
{
    for (uint32_t other = group_start(pattern, tile); other < group_end(pattern, tile); other++)
        if (other != tile)
            add_receiver(pattern, other, block);
}

static void send_own_block(struct pattern *pattern, uint32_t tile, uint32_t block)
{
    send_from(pattern, tile,
              pattern->in_place ? receive_address(pattern, block) : send_address(pattern, 0));
}

static void all_gather(struct pattern *pattern, uint32_t tile)
{
    add_rest_of_group(pattern, tile, rank_of(pattern, tile));
    send_own_block(pattern, tile, rank_of(pattern, tile));
}

static void all_to_all(struct pattern *pattern, uint32_t tile)
{
    for (uint32_t other = group_start(pattern, tile); other < group_end(pattern, tile); other++) {
        if (other != tile)
            add_receiver(pattern, other, rank_of(pattern, tile));
        send_from(pattern, tile, send_address(pattern, rank_of(pattern, other)));
    }
}

static void broadcast(struct pattern *pattern, uint32_t tile)
{
    if (rank_of(pattern, tile) == 0)
        all_gather(pattern, tile);
}

static void gather(struct pattern *pattern, uint32_t tile)
{
    if (rank_of(pattern, tile) != 0)
        add_receiver(pattern, group_start(pattern, tile), rank_of(pattern, tile));
    send_from(pattern, tile, send_address(pattern, 0));
}

static void scatter(struct pattern *pattern, uint32_t tile)
{
    if (rank_of(pattern, tile) == 0)
        all_to_all(pattern, tile);
}

static void halo(struct pattern *pattern, uint32_t tile)
{
    const struct {
        bool exists;
        uint32_t tile;
    } sides[] = {
        {tile > group_start(pattern, tile), tile - 1},
        {tile + 1 < group_end(pattern, tile), tile + 1},
        {tile >= pattern->group, tile - pattern->group},
        {tile + pattern->group < pattern->tile_count, tile + pattern->group},
    };
    for (uint32_t side = 0; side < COUNT_OF(sides); side++) {
        if (sides[side].exists)
            add_receiver(pattern, sides[side].tile, side ^ 1);
        send_from(pattern, tile, send_address(pattern, side));
    }
}

static void rows_and_columns(struct pattern *pattern, uint32_t tile)
{
    all_gather(pattern, tile);
    uint32_t block = pattern->group + tile / pattern->group;
    for (uint32_t other = rank_of(pattern, tile); other < pattern->tile_count;
         other += pattern->group)
        if (other != tile)
            add_receiver(pattern, other, block);
    send_own_block(pattern, tile, block);
}

static void experts(struct pattern *pattern, uint32_t tile)
{
    uint32_t others = pattern->tile_count - 1;
    for (uint32_t token = 0; token < pattern->group; token++) {
        uint32_t choice = random_below(&pattern->random, others);
        for (uint32_t copy = 0; copy < min_u32(2, others); copy++) {
            uint32_t expert = (tile + 1 + choice) % pattern->tile_count;
            add_receiver(pattern, expert, pattern->blocks_received[expert]);
            choice = (choice + 1 + random_below(&pattern->random, max_u32(others - 1, 1))) % others;
        }
        send_from(pattern, tile, send_address(pattern, token));
    }
}

const struct collective collectives[] = {
#define COLLECTIVE(name, function, group, words, summary) {name, group, words, function},
#include "common/snapshot/collectives.def"
#undef COLLECTIVE
    {0},
};

const struct collective *collective_find(const char *name)
{
    for (const struct collective *collective = collectives; collective->name; collective++)
        if (strcmp(collective->name, name) == 0)
            return collective;
    return NULL;
}

static struct phase *build(const struct collective *collective, struct pattern *pattern)
{
    for (uint32_t tile = 0; pattern->ok && tile < pattern->tile_count; tile++)
        collective->add_transfers(pattern, tile);
    if (pattern->ok)
        return phase_builder_finish(&pattern->builder, pattern->error);
    phase_builder_clear(&pattern->builder);
    return NULL;
}

/* Only a first run shows where the receive buffer ends, and so where the send buffer starts. */
static struct phase *build_in_place(const struct collective *collective, struct pattern *pattern)
{
    struct pattern first = *pattern;
    phase_release(build(collective, &first));
    if (!first.ok)
        return NULL;
    uint32_t blocks = 0;
    for (uint32_t tile = 0; tile < first.tile_count; tile++)
        blocks = max_u32(blocks, first.blocks_received[tile]);
    pattern->send_buffer = RECEIVE_BUFFER + blocks * pattern->words * WORD_BYTES;
    pattern->send_end = MEMORY_END;
    return build(collective, pattern);
}

struct phase *collective_generate(const struct collective_options *options, struct error *error)
{
    const struct collective *collective = collective_find(options->name);
    uint32_t tiles = options->tile_count ? options->tile_count : MAX_TILES;
    if (!collective) {
        error_set(error, ERROR_INPUT, "unknown collective \"%s\"", options->name);
        return NULL;
    }
    if (tiles < 2 || tiles > MAX_TILES) {
        error_set(error, ERROR_INPUT, "a collective needs 2 to %d tiles", MAX_TILES);
        return NULL;
    }
    struct pattern pattern = {
        .tile_count = tiles,
        .group = options->group ? options->group : collective->usual_group,
        .words = options->words ? options->words : collective->usual_words,
        .in_place = options->in_place,
        .random = options->seed,
        .send_buffer = MEMORY_START,
        .send_end = RECEIVE_BUFFER,
        .builder.tile_count = tiles,
        .ok = true,
        .error = error,
    };
    return options->in_place ? build_in_place(collective, &pattern) : build(collective, &pattern);
}
