#include "common/rows/draft.h"

#include <stdlib.h>

#include "common/base/array.h"
#include "common/base/util.h"
#include "common/machine/geometry.h"

static const char *const tile_lists[] = {
    [DRAFT_ROW_ENDS] = "programs",
    [DRAFT_TILE_CYCLES] = "tile_event_cycles",
    [DRAFT_ACTIVE] = "active",
    [DRAFT_BASES] = "incoming_bases",
    [DRAFT_PATCH_ENDS] = "repeat_patches",
};

bool draft_append(struct table_draft *draft, unsigned column, uint32_t value, struct error *error)
{
    struct column *list = &draft->columns[column];
    if (column < COUNT_OF(tile_lists) && list->count == MAX_TILES)
        return error_set(error, ERROR_INPUT, "%s has more than %d entries", tile_lists[column],
                         MAX_TILES);
    if (list->count == INT32_MAX)
        return error_set(error, ERROR_LIMIT, "more than %d words in one table", INT32_MAX);
    if (!ARRAY_RESERVE(list->values, list->room, list->count + 1))
        return error_no_memory(error);
    list->values[list->count++] = value;
    return true;
}

static bool check_lengths(const struct table_draft *draft, uint32_t tile_count, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(tile_lists); i++)
        if (draft->columns[i].present && draft->columns[i].count != tile_count)
            return error_set(error, ERROR_INPUT, "%s has %zu entries for %u tiles", tile_lists[i],
                             draft->columns[i].count, tile_count);
    return true;
}

static bool check_tile(const struct row_table *table, uint32_t tile, const struct column *active,
                       struct error *error)
{
    uint32_t words = table_row_words(table, tile);
    if (words == 0)
        return error_set(error, ERROR_INPUT, "R1 tile %u: the row is empty, so has no return",
                         tile);
    if (active->present && active->values[tile] != (words > 1))
        return error_set(error, ERROR_INPUT, "tile %u: active is %s, but the row is %s return",
                         tile, words > 1 ? "false" : "true", words > 1 ? "more than" : "just");
    for (uint32_t i = table->patch_starts[tile]; i < table->patch_starts[tile + 1]; i++)
        if (table->patch_offsets[i] >= words)
            return error_set(error, ERROR_INPUT,
                             "R12 tile %u: word_offset %u is outside the row of %u words", tile,
                             table->patch_offsets[i], words);
    return true;
}

/* A list that the file left out is all zeros. */
static void copy_column(uint32_t *to, const struct column *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = i < from->count ? from->values[i] : 0;
}

static void fill(struct row_table *table, const struct column *columns)
{
    table->row_starts[0] = table->patch_starts[0] = 0;
    copy_column(table->row_starts + 1, &columns[DRAFT_ROW_ENDS], table->tile_count);
    copy_column(table->patch_starts + 1, &columns[DRAFT_PATCH_ENDS], table->tile_count);
    copy_column(table->tile_cycles, &columns[DRAFT_TILE_CYCLES], table->tile_count);
    copy_column(table->incoming_bases, &columns[DRAFT_BASES], table->tile_count);
    copy_column(table->words, &columns[DRAFT_WORDS], columns[DRAFT_WORDS].count);
    copy_column(table->patch_offsets, &columns[DRAFT_PATCH_OFFSETS],
                columns[DRAFT_PATCH_OFFSETS].count);
    copy_column(table->patch_values, &columns[DRAFT_PATCH_VALUES],
                columns[DRAFT_PATCH_VALUES].count);
}

struct row_table *draft_to_table(const struct table_draft *draft, uint32_t tile_count,
                                 struct error *error)
{
    const struct column *columns = draft->columns;
    if (!check_lengths(draft, tile_count, error))
        return NULL;
    struct row_table *table = table_create(tile_count, max_u32(draft->iterations, 1),
                                           (uint32_t)columns[DRAFT_WORDS].count,
                                           (uint32_t)columns[DRAFT_PATCH_OFFSETS].count);
    if (!table) {
        error_no_memory(error);
        return NULL;
    }
    table->horizon = draft->horizon;
    fill(table, columns);
    for (uint32_t tile = 0; tile < tile_count; tile++)
        if (!check_tile(table, tile, &columns[DRAFT_ACTIVE], error)) {
            table_release(table);
            return NULL;
        }
    return table;
}

void draft_clear(struct table_draft *draft)
{
    for (size_t i = 0; i < DRAFT_COLUMNS; i++)
        free(draft->columns[i].values);
    *draft = (struct table_draft){0};
}
