/* A row table: everything that a caller loads onto the tiles for one phase. */
#ifndef XSCHED_TABLE_TABLE_H
#define XSCHED_TABLE_TABLE_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/hash.h"

/* Filled in once by its maker, then shared and never changed. Arrays go by logical tile. */
struct row_table {
    atomic_uint references;
    uint32_t tile_count;
    uint32_t iterations;      /* values in each patch */
    uint32_t horizon;         /* the largest of tile_cycles */
    uint32_t *tile_cycles;    /* how long each row lasts */
    uint32_t *incoming_bases; /* byte addresses */
    uint32_t *row_starts;     /* tile t has words[row_starts[t]] up to words[row_starts[t + 1]] */
    uint32_t *words;
    uint32_t *patch_starts;  /* tile t has patches patch_starts[t] up to patch_starts[t + 1] */
    uint32_t *patch_offsets; /* of each patch's word, within its row */
    uint32_t *patch_values;  /* patch p in iteration i is patch_values[p * iterations + i] */
};

/* The arrays are allocated and not filled in. NULL when out of memory. */
struct row_table *table_create(uint32_t tile_count, uint32_t iterations, uint32_t word_count,
                               uint32_t patch_count);
struct row_table *table_retain(struct row_table *table);
void table_release(struct row_table *table); /* accepts NULL */

/*
 * Of rows, bases and patches, so `iterations` counts only where there is a patch. The row
 * fingerprint that users see is its low half.
 */
struct hash table_hash(const struct row_table *table);

size_t table_memory(const struct row_table *table);

static inline uint32_t table_row_words(const struct row_table *table, uint32_t tile)
{
    return table->row_starts[tile + 1] - table->row_starts[tile];
}

struct table_figures {
    uint32_t row_words, maximum_row_words;
    uint32_t patch_words; /* over all tiles: the words that are replaced in each iteration */
};

struct table_figures table_figures(const struct row_table *table);

#endif
