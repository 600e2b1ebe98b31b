#include "common/table/stored.h"

#include "common/base/bytes.h"
#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/snapshot/builder.h"

enum { TABLE_MAGIC = 0x54525358 /* "XSRT" */, TABLE_FORMAT = 1 };
enum { MAGIC, FORMAT, TILE_COUNT, ITERATIONS, WORD_COUNT, PATCH_COUNT, HEADER_WORDS };
enum { SECTION_COUNT = 7 };

struct stored_layout {
    struct {
        uint32_t *words;
        size_t count;
    } sections[SECTION_COUNT];
};

static struct stored_layout layout_of(const struct row_table *table, size_t words, size_t patches)
{
    size_t tiles = table->tile_count;
    return (struct stored_layout){{
        {table->tile_cycles, tiles},
        {table->incoming_bases, tiles},
        {table->row_starts, tiles + 1},
        {table->patch_starts, tiles + 1},
        {table->words, words},
        {table->patch_offsets, patches},
        {table->patch_values, patches * table->iterations},
    }};
}

static uint64_t size_of(uint64_t tiles, uint64_t iterations, uint64_t words, uint64_t patches)
{
    return sizeof(uint32_t) * (HEADER_WORDS + 4 * tiles + 2 + words + patches * (1 + iterations));
}

size_t table_stored_size(const struct row_table *table)
{
    uint32_t tiles = table->tile_count;
    return size_of(tiles, table->iterations, table->row_starts[tiles], table->patch_starts[tiles]);
}

void table_store(const struct row_table *table, void *bytes)
{
    uint32_t tiles = table->tile_count;
    const uint32_t header[] = {TABLE_MAGIC,
                               TABLE_FORMAT,
                               tiles,
                               table->iterations,
                               table->row_starts[tiles],
                               table->patch_starts[tiles]};
    bytes = store_words(bytes, header, HEADER_WORDS);
    struct stored_layout layout = layout_of(table, header[WORD_COUNT], header[PATCH_COUNT]);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        bytes = store_words(bytes, layout.sections[i].words, layout.sections[i].count);
}

static bool check_header(const uint32_t *header, size_t size, struct error *error)
{
    if (header[MAGIC] != TABLE_MAGIC)
        return error_set(error, ERROR_INPUT, "not a stored row table");
    if (header[FORMAT] != TABLE_FORMAT)
        return error_set(error, ERROR_INPUT,
                         "the stored row table has format %u; this release reads %d",
                         header[FORMAT], TABLE_FORMAT);
    if (header[TILE_COUNT] < 1 || header[TILE_COUNT] > MAX_TILES || header[ITERATIONS] < 1 ||
        header[ITERATIONS] > MAX_ITERATIONS)
        return error_set(error, ERROR_INPUT, "the stored row table has a count out of range");
    return size == size_of(header[TILE_COUNT], header[ITERATIONS], header[WORD_COUNT],
                           header[PATCH_COUNT]) ||
           error_set(error, ERROR_INPUT, "the stored row table is not as long as it says");
}

static bool starts_are_sound(const uint32_t *starts, uint32_t tiles, uint32_t least, uint32_t total)
{
    for (uint32_t tile = 0; tile < tiles; tile++)
        if (starts[tile + 1] < (uint64_t)starts[tile] + least)
            return false;
    return starts[0] == 0 && starts[tiles] == total;
}

static bool is_sound(const struct row_table *table, const uint32_t *header)
{
    if (!starts_are_sound(table->row_starts, table->tile_count, 1, header[WORD_COUNT]) ||
        !starts_are_sound(table->patch_starts, table->tile_count, 0, header[PATCH_COUNT]))
        return false;
    for (uint32_t tile = 0; tile < table->tile_count; tile++)
        for (uint32_t i = table->patch_starts[tile]; i < table->patch_starts[tile + 1]; i++)
            if (table->patch_offsets[i] >= table_row_words(table, tile))
                return false;
    return true;
}

struct row_table *table_load(const void *bytes, size_t size, struct error *error)
{
    uint32_t header[HEADER_WORDS] = {0};
    if (size >= sizeof header)
        bytes = load_words(bytes, header, HEADER_WORDS);
    if (!check_header(header, size, error))
        return NULL;
    struct row_table *table = table_create(header[TILE_COUNT], header[ITERATIONS],
                                           header[WORD_COUNT], header[PATCH_COUNT]);
    if (!table) {
        error_no_memory(error);
        return NULL;
    }
    struct stored_layout layout = layout_of(table, header[WORD_COUNT], header[PATCH_COUNT]);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        bytes = load_words(bytes, layout.sections[i].words, layout.sections[i].count);
    for (uint32_t tile = 0; tile < table->tile_count; tile++)
        table->horizon = max_u32(table->horizon, table->tile_cycles[tile]);
    if (is_sound(table, header))
        return table;
    table_release(table);
    error_set(error, ERROR_INPUT, "the stored row table has an offset out of range");
    return NULL;
}
