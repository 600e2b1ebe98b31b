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

struct collective_draft {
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

static uint32_t block_address(struct collective_draft *draft, uint32_t buffer, uint32_t end,
                              uint32_t block)
{
    uint64_t bytes = (uint64_t)draft->words * WORD_BYTES;
    if (draft->ok && buffer + (block + UINT64_C(1)) * bytes > end)
        draft->ok = error_set(draft->error, ERROR_INPUT,
                              "blocks of %u words do not fit in a tile's buffer: it holds %u",
                              draft->words, (uint32_t)((end - buffer) / bytes));
    return (uint32_t)(buffer + block * bytes);
}

static uint32_t receive_address(struct collective_draft *draft, uint32_t block)
{
    return block_address(draft, RECEIVE_BUFFER, MEMORY_END, block);
}

static uint32_t send_address(struct collective_draft *draft, uint32_t block)
{
    return block_address(draft, draft->send_buffer, draft->send_end, block);
}

static void add_receiver(struct collective_draft *draft, uint32_t tile, uint32_t block)
{
    draft->blocks_received[tile] = max_u32(draft->blocks_received[tile], block + 1);
    draft->destinations[draft->destination_count++] =
        (struct destination){tile, receive_address(draft, block)};
}

/* Sends to the receivers that were added since the last send, if any. */
static void send_from(struct collective_draft *draft, uint32_t tile, uint32_t address)
{
    struct transfer_spec spec = {.source = tile,
                                 .words = draft->words,
                                 .source_count = 1,
                                 .source_addresses = &address,
                                 .destination_count = draft->destination_count,
                                 .destinations = draft->destinations};
    if (draft->ok && spec.destination_count)
        draft->ok = phase_builder_add(&draft->builder, &spec, draft->error);
    draft->destination_count = 0;
}

static uint32_t rank_of(const struct collective_draft *draft, uint32_t tile)
{
    return tile % draft->group;
}

static uint32_t group_start(const struct collective_draft *draft, uint32_t tile)
{
    return tile - rank_of(draft, tile);
}

static uint32_t group_end(const struct collective_draft *draft, uint32_t tile)
{
    return min_u32(group_start(draft, tile) + draft->group, draft->tile_count);
}

static void add_rest_of_group(struct collective_draft *draft, uint32_t tile, uint32_t block)
{
    for (uint32_t other = group_start(draft, tile); other < group_end(draft, tile); other++)
        if (other != tile)
            add_receiver(draft, other, block);
}

static void send_own_block(struct collective_draft *draft, uint32_t tile, uint32_t block)
{
    send_from(draft, tile,
              draft->in_place ? receive_address(draft, block) : send_address(draft, 0));
}

static void all_gather(struct collective_draft *draft, uint32_t tile)
{
    add_rest_of_group(draft, tile, rank_of(draft, tile));
    send_own_block(draft, tile, rank_of(draft, tile));
}

static void all_to_all(struct collective_draft *draft, uint32_t tile)
{
    for (uint32_t other = group_start(draft, tile); other < group_end(draft, tile); other++) {
        if (other != tile)
            add_receiver(draft, other, rank_of(draft, tile));
        send_from(draft, tile, send_address(draft, rank_of(draft, other)));
    }
}

static void broadcast(struct collective_draft *draft, uint32_t tile)
{
    if (rank_of(draft, tile) == 0)
        all_gather(draft, tile);
}

static void gather(struct collective_draft *draft, uint32_t tile)
{
    if (rank_of(draft, tile) != 0)
        add_receiver(draft, group_start(draft, tile), rank_of(draft, tile));
    send_from(draft, tile, send_address(draft, 0));
}

static void scatter(struct collective_draft *draft, uint32_t tile)
{
    if (rank_of(draft, tile) == 0)
        all_to_all(draft, tile);
}

static void halo(struct collective_draft *draft, uint32_t tile)
{
    const struct {
        bool exists;
        uint32_t tile;
    } sides[] = {
        {tile > group_start(draft, tile), tile - 1},
        {tile + 1 < group_end(draft, tile), tile + 1},
        {tile >= draft->group, tile - draft->group},
        {tile + draft->group < draft->tile_count, tile + draft->group},
    };
    for (uint32_t side = 0; side < COUNT_OF(sides); side++) {
        if (sides[side].exists)
            add_receiver(draft, sides[side].tile, side ^ 1);
        send_from(draft, tile, send_address(draft, side));
    }
}

static void rows_and_columns(struct collective_draft *draft, uint32_t tile)
{
    all_gather(draft, tile);
    uint32_t block = draft->group + tile / draft->group;
    for (uint32_t other = rank_of(draft, tile); other < draft->tile_count; other += draft->group)
        if (other != tile)
            add_receiver(draft, other, block);
    send_own_block(draft, tile, block);
}

static void experts(struct collective_draft *draft, uint32_t tile)
{
    uint32_t others = draft->tile_count - 1;
    for (uint32_t token = 0; token < draft->group; token++) {
        uint32_t choice = random_below(&draft->random, others);
        for (uint32_t copy = 0; copy < min_u32(2, others); copy++) {
            uint32_t expert = (tile + 1 + choice) % draft->tile_count;
            add_receiver(draft, expert, draft->blocks_received[expert]);
            choice = (choice + 1 + random_below(&draft->random, max_u32(others - 1, 1))) % others;
        }
        send_from(draft, tile, send_address(draft, token));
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

static struct phase *build(const struct collective *collective, struct collective_draft *draft)
{
    for (uint32_t tile = 0; draft->ok && tile < draft->tile_count; tile++)
        collective->add_transfers(draft, tile);
    if (draft->ok)
        return phase_builder_finish(&draft->builder, draft->error);
    phase_builder_clear(&draft->builder);
    return NULL;
}

/* Only a first run shows where the receive buffer ends, and so where the send buffer starts. */
static struct phase *build_in_place(const struct collective *collective,
                                    struct collective_draft *draft)
{
    struct collective_draft first = *draft;
    phase_release(build(collective, &first));
    if (!first.ok)
        return NULL;
    uint32_t blocks = 0;
    for (uint32_t tile = 0; tile < first.tile_count; tile++)
        blocks = max_u32(blocks, first.blocks_received[tile]);
    draft->send_buffer = RECEIVE_BUFFER + blocks * draft->words * WORD_BYTES;
    draft->send_end = MEMORY_END;
    return build(collective, draft);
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
    struct collective_draft draft = {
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
    return options->in_place ? build_in_place(collective, &draft) : build(collective, &draft);
}
