#include "common/verify/timeline.h"

#include <stdlib.h>

#include "common/base/util.h"
#include "common/verify/fault.h"
#include "common/verify/row.h"
#include "common/verify/spread.h"

/* Room for the lists of one row at a time. */
struct scratch {
    size_t words;
    struct control *controls; /* muxes, pointers and formats */
    struct selection *selections;
};

static bool scratch_reserve(struct scratch *scratch, size_t words)
{
    if (words < scratch->words)
        return true;
    free(scratch->controls);
    free(scratch->selections);
    scratch->words = words + words / 2 + 1;
    scratch->controls = malloc(3 * scratch->words * sizeof *scratch->controls);
    scratch->selections = malloc(scratch->words * sizeof *scratch->selections);
    return scratch->controls && scratch->selections;
}

static bool decode_row(struct timeline *timeline, uint32_t tile, struct scratch *scratch,
                       struct row *row, struct error *error)
{
    const struct row_table *table = timeline->table;
    if (!scratch_reserve(scratch, table_row_words(table, tile))) {
        error_no_memory(error);
        return false;
    }
    timeline->tiles[tile].site = tile_site(tile);
    *row = (struct row){
        .table = table,
        .tile = tile,
        .timeline = &timeline->tiles[tile],
        .muxes.list = scratch->controls,
        .pointers.list = scratch->controls + scratch->words,
        .formats.list = scratch->controls + 2 * scratch->words,
        .selections = scratch->selections,
        .written_from = MEMORY_END,
    };
    return row_read(row, error) && row_select(row, error);
}

/* That a based tile's one receive is a unicast shows only when it is linked. */
static bool check_claims(const struct row *row, struct error *error)
{
    uint32_t claimed = row->table->tile_cycles[row->tile];
    if (claimed != row->cycles)
        return FAULT(error, "table", row->tile, row->cycles,
                     "the row ends here, but is said to last %u cycles", claimed);
    uint32_t base = row->table->incoming_bases[row->tile];
    const struct tile_timeline *timeline = row->timeline;
    if (base && (timeline->receive_count != 1 || timeline->receives[0].address != base ||
                 base % WORD_BYTES))
        return FAULT(error, "table", row->tile, 0,
                     "incoming base 0x%x is not the address of the tile's only receive", base);
    return true;
}

static bool decode_pair(struct timeline *timeline, uint32_t first, uint32_t count,
                        struct scratch scratch[2], struct error *error)
{
    struct row rows[2] = {0}; /* a missing partner stays empty */
    for (uint32_t i = 0; i < count; i++)
        if (!decode_row(timeline, first + i, &scratch[i], &rows[i], error))
            return false;
    for (uint32_t i = 0; i < count; i++)
        if (!row_receive(&rows[i], &rows[1 - i], error))
            return false;
    for (uint32_t i = 0; i < count; i++)
        if (!row_check_ports(&rows[i], &rows[1 - i], error) || !check_claims(&rows[i], error))
            return false;
    return true;
}

static inline bool is_idle(const struct row_table *table, uint32_t tile)
{
    return table_row_words(table, tile) == 1 &&
           table->words[table->row_starts[tile]] == OP_RETURN &&
           table->patch_starts[tile + 1] == table->patch_starts[tile] &&
           !table->tile_cycles[tile] && !table->incoming_bases[tile];
}

static bool decode_tiles(void *context, uint32_t first, uint32_t end, struct error *error)
{
    struct timeline *timeline = context;
    struct scratch scratch[2] = {0};
    bool decoded = true;
    for (uint32_t tile = first; decoded && tile < end; tile += 2) {
        uint32_t count = min_u32(end - tile, 2);
        if (!is_idle(timeline->table, tile) || !is_idle(timeline->table, tile + count - 1))
            decoded = decode_pair(timeline, tile, count, scratch, error);
    }
    for (size_t i = 0; i < COUNT_OF(scratch); i++) {
        free(scratch[i].controls);
        free(scratch[i].selections);
    }
    return decoded;
}

struct timeline *timeline_decode(const struct row_table *table, const struct runner *runner,
                                 struct error *error)
{
    struct timeline *timeline =
        calloc(1, sizeof *timeline + table->tile_count * sizeof timeline->tiles[0]);
    if (!timeline) {
        error_no_memory(error);
        return NULL;
    }
    timeline->table = table;
    if (spread_tiles(table, runner, decode_tiles, timeline, error))
        return timeline;
    timeline_free(timeline);
    return NULL;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    for (uint32_t i = 0; i < timeline->table->tile_count; i++) {
        struct tile_timeline *tile = &timeline->tiles[i];
        if (tile->sends || tile->receives) {
            free(tile->sends);
            free(tile->receives);
        }
    }
    free(timeline);
}
