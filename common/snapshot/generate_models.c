/*
 * Workloads like a compiled model's. A compiler lays each tensor over a grid of tiles, so its
 * traffic comes in a few patterns over groups of evenly spaced tiles. A model here is a table of
 * those patterns, with the proportions seen on a whole chip. The seed varies group sizes, lengths
 * and who feeds which group. A larger workload cuts each stream into more transfers.
 */
#include <assert.h>

#include "common/base/util.h"
#include "common/machine/memory.h"
#include "common/snapshot/generator.h"

enum pattern_kind {
    SCATTER,    /* the first member of each group to the others */
    SHUFFLE,    /* each member to each other one, by unicast */
    FEED,       /* one tile, from elsewhere on the chip, to each group */
    BROADCAST,  /* each tile to a whole group, which is only by chance its own */
    ALL_GATHER, /* each member to all the others at once */
};

/* The sends of HALF_DUPLEX and TO_LOW read an element that HALF_DUPLEX and FROM_LOW write to. */
enum buffer_layout { APART, HALF_DUPLEX, TO_LOW, FROM_LOW };

static const struct {
    struct area reads, writes;
} layouts[] = {
    [APART] = {{0xc0000, MEMORY_END}, {MEMORY_START, 0xc0000}},
    [HALF_DUPLEX] = {{0x80000, 0x84800}, {0x84800, MEMORY_END}},
    [TO_LOW] = {{0x80000, 0x84800}, {MEMORY_START, 0x78000}},
    [FROM_LOW] = {{0x78000, 0x80000}, {0x84800, MEMORY_END}},
};

struct pattern {
    enum pattern_kind kind;
    uint32_t permille;   /* of the workload's transfers */
    uint32_t group_size; /* on a whole chip */
    uint32_t blocks;     /* groups interleave within this many blocks; 0 for adjacent members */
    uint32_t words;
    enum buffer_layout layout;
    bool loopback;
    bool repeats;    /* weights, which differ in each Repeat iteration */
    bool same_phase; /* as the next pattern */
};

static const struct pattern mlp[] = {
    {SCATTER, 4, 2, 1, 3456, APART, .repeats = true},
    {SHUFFLE, 166, 8, 1, 368, APART, .repeats = false},
    {BROADCAST, 25, 18, 0, 320, TO_LOW, .same_phase = true},
    {FEED, 5, 3, 1, 2560, FROM_LOW, .repeats = true},
    {SHUFFLE, 800, 27, 3, 80, APART, .repeats = false},
};

static const struct pattern vit[] = {
    {BROADCAST, 7, 54, 0, 96, APART, .loopback = true, .repeats = true},
    {BROADCAST, 9, 18, 0, 72, APART, .loopback = true},
    {ALL_GATHER, 54, 9, 0, 48, HALF_DUPLEX, .repeats = false},
    {SHUFFLE, 930, 23, 1, 32, APART, .repeats = false},
};

/* A pattern fitted to the workload's size. */
struct grid {
    const struct pattern *pattern;
    uint32_t size, spacing, groups;
    uint32_t senders, transfers_each;
    uint32_t words, rotation;
};

static bool has_one_sender(const struct pattern *pattern)
{
    return pattern->kind == SCATTER || pattern->kind == FEED;
}

static uint32_t member(const struct grid *grid, uint32_t group, uint32_t index)
{
    return (group / grid->spacing * grid->size + index) * grid->spacing + group % grid->spacing;
}

static uint32_t group_of(const struct grid *grid, uint32_t tile)
{
    return tile / (grid->spacing * grid->size) * grid->spacing + tile % grid->spacing;
}

/* A group is one side of a grid, so it shrinks with the square root of the tile count. */
static uint32_t choose_group_size(struct generator *generator, uint32_t on_whole_chip)
{
    uint32_t full = generator_between(generator, on_whole_chip - on_whole_chip / 8,
                                      on_whole_chip + on_whole_chip / 8);
    uint32_t size = 2;
    while (size < generator->tile_count &&
           size * size * MAX_TILES < full * full * generator->tile_count)
        size++;
    return size;
}

/* As long as fits: an area that wraps round makes dependencies, which real phases do not have. */
static uint32_t choose_words(struct generator *generator, const struct grid *grid)
{
    const struct pattern *pattern = grid->pattern;
    uint32_t words = pattern->words * generator_between(generator, 7, 9) / 8;
    uint64_t receives = (uint64_t)grid->transfers_each;
    if (pattern->kind == SHUFFLE)
        receives += grid->size;
    else if (!has_one_sender(pattern))
        receives *= grid->size;
    uint32_t room =
        (layouts[pattern->layout].writes.end - layouts[pattern->layout].writes.start) / WORD_BYTES;
    words = min_u32(words, (uint32_t)(room / receives));
    return words >= 8 ? words / 4 * 4 : max_u32(words, 1);
}

static struct grid fit(struct generator *generator, const struct pattern *pattern)
{
    struct grid grid = {.pattern = pattern, .spacing = 1};
    grid.size = choose_group_size(generator, pattern->group_size);
    if (pattern->blocks)
        grid.spacing = max_u32(generator->tile_count / grid.size / pattern->blocks, 1);
    grid.groups = generator->tile_count / (grid.size * grid.spacing) * grid.spacing;

    uint32_t budget =
        max_u32((uint32_t)((uint64_t)generator->transfers * pattern->permille / 1000), 1);
    grid.senders = min_u32(grid.groups * (has_one_sender(pattern) ? 1 : grid.size), budget);
    assert(grid.senders > 0);
    grid.transfers_each = (budget + grid.senders / 2) / grid.senders;
    grid.words = choose_words(generator, &grid);
    grid.rotation = generator_between(generator, 0, grid.groups - 1);
    return grid;
}

/* Tensors seldom divide evenly, so some tiles hold a smaller part. */
static uint32_t words_of_tile(const struct grid *grid, uint32_t tile)
{
    bool smaller = grid->words >= 64 && (tile / grid->spacing + grid->rotation) % 4 == 0;
    return smaller ? grid->words - 16 : grid->words;
}

static void shuffle_from(struct generator *generator, const struct grid *grid, uint32_t source)
{
    uint32_t peers = grid->size - 1, own = source / grid->spacing % grid->size;
    for (uint32_t index = 0; index < grid->size; index++) {
        if (index == own)
            continue;
        uint32_t distance = (index + peers - own) % grid->size;
        uint32_t tile = member(grid, group_of(grid, source), index);
        uint32_t words = words_of_tile(grid, tile);
        for (uint64_t piece = distance; piece < grid->transfers_each; piece += peers) {
            generator_receive(generator, tile, words);
            generator_send(generator, source, piece * grid->words, words, grid->pattern->repeats);
        }
    }
}

static void multicast_from(struct generator *generator, const struct grid *grid, uint32_t source)
{
    const struct pattern *pattern = grid->pattern;
    uint32_t group = pattern->kind == BROADCAST ? (source + grid->rotation) % grid->groups
                                                : group_of(grid, source);
    if (pattern->kind == FEED)
        source = (source + generator->tile_count / 2) % generator->tile_count;
    uint32_t words = words_of_tile(grid, source);
    for (uint64_t piece = 0; piece < grid->transfers_each; piece++) {
        for (uint32_t index = 0; index < grid->size; index++)
            if (pattern->loopback || member(grid, group, index) != source)
                generator_receive(generator, member(grid, group, index), words);
        generator_send(generator, source, piece * words, words, pattern->repeats);
    }
}

static void generate_model(struct generator *generator, const struct pattern *patterns,
                           size_t count)
{
    for (const struct pattern *pattern = patterns; pattern < patterns + count; pattern++) {
        struct grid grid = fit(generator, pattern);
        generator_use_areas(generator, layouts[pattern->layout].reads,
                            layouts[pattern->layout].writes);
        for (uint32_t source = 0; source < grid.senders && generator->ok; source++)
            (pattern->kind == SHUFFLE ? shuffle_from : multicast_from)(generator, &grid, source);
        if (!pattern->same_phase)
            generator_end_phase(generator);
    }
}

void generate_mlp(struct generator *generator)
{
    generate_model(generator, mlp, COUNT_OF(mlp));
}

void generate_vit(struct generator *generator)
{
    generate_model(generator, vit, COUNT_OF(vit));
}
