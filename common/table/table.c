#include "common/table/table.h"

#include <stdlib.h>

#include "common/base/array.h"
#include "common/base/hash_parts.h"
#include "common/base/util.h"

static size_t block_size(size_t tiles, size_t iterations, size_t words, size_t patches)
{
    return sizeof(struct row_table) +
           (4 * tiles + 2 + words + patches * (1 + iterations)) * sizeof(uint32_t);
}

struct row_table *table_create(uint32_t tile_count, uint32_t iterations, uint32_t word_count,
                               uint32_t patch_count)
{
    if ((uint64_t)patch_count * iterations > UINT32_MAX)
        return NULL;
    struct row_table *table =
        block_allocate(block_size(tile_count, iterations, word_count, patch_count));
    if (!table)
        return NULL;
    *table =
        (struct row_table){.references = 1, .tile_count = tile_count, .iterations = iterations};
    table->tile_cycles = (uint32_t *)(table + 1);
    table->incoming_bases = table->tile_cycles + tile_count;
    table->row_starts = table->incoming_bases + tile_count;
    table->patch_starts = table->row_starts + tile_count + 1;
    table->words = table->patch_starts + tile_count + 1;
    table->patch_offsets = table->words + word_count;
    table->patch_values = table->patch_offsets + patch_count;
    return table;
}

struct row_table *table_retain(struct row_table *table)
{
    atomic_fetch_add_explicit(&table->references, 1, memory_order_relaxed);
    return table;
}

void table_release(struct row_table *table)
{
    if (table && atomic_fetch_sub_explicit(&table->references, 1, memory_order_acq_rel) == 1)
        free(table);
}

static struct hash hash_words(const uint32_t *words, size_t count)
{
    return hash_part(words, count * sizeof *words);
}

struct hash table_hash(const struct row_table *table)
{
    size_t tiles = table->tile_count, patches = table->patch_starts[tiles];
    const struct hash parts[] = {
        hash_words(table->incoming_bases, tiles),
        hash_words(table->row_starts, tiles + 1),
        hash_words(table->words, table->row_starts[tiles]),
        hash_words(table->patch_starts, tiles + 1),
        hash_words(table->patch_offsets, patches),
        hash_words(table->patch_values, patches * table->iterations),
    };
    return HASH_OF_PARTS(parts);
}

size_t table_memory(const struct row_table *table)
{
    size_t tiles = table->tile_count;
    return block_size(tiles, table->iterations, table->row_starts[tiles],
                      table->patch_starts[tiles]);
}

struct table_figures table_figures(const struct row_table *table)
{
    struct table_figures figures = {
        .row_words = table->row_starts[table->tile_count],
        .patch_words = table->patch_starts[table->tile_count],
    };
    for (uint32_t tile = 0; tile < table->tile_count; tile++)
        figures.maximum_row_words =
            max_u32(figures.maximum_row_words, table_row_words(table, tile));
    return figures;
}
