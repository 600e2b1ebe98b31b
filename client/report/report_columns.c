#include "client/report/report_columns.h"

#include "client/report/packed.h"
#include "common/inspect/attribution.h"

/* In the order of COLUMNS in data.js. Tiles are the active ones; the rest go tile by tile. */
enum column_name {
    TILE,
    TILE_SENDS,
    TILE_RECEIVES,
    TILE_INSTRUCTIONS,
    TILE_PATCHES,
    SEND_START,
    SEND_ITEMS,
    SEND_PAIRED,
    SEND_ADDRESS,
    SEND_ELEMENTS,
    SEND_TRANSFER,
    SEND_MOVES,    /* how many later iterations it has addresses for */
    MOVED_ADDRESS, /* those addresses */
    RECEIVE_START,
    RECEIVE_ADDRESS,
    RECEIVE_ELEMENTS,
    RECEIVE_SOURCE,
    RECEIVE_SEND, /* among its source's */
    RECEIVE_TRANSFER,
    RECEIVE_OFFSET,
    INSTRUCTION_OPCODE,
    INSTRUCTION_CYCLES,
    WORD,
    PATCH_OFFSET,
    PATCH_VALUE,  /* for each patch, one an iteration */
    JOIN_RECEIVE, /* from here on, not by tile */
    JOIN_TRANSFER,
    JOIN_OFFSET,
    JOIN_WORDS,
    TRANSFER_WORDS,
    TRANSFER_DESTINATIONS,
    COLUMN_COUNT,
};

static void put_sends(struct packed_column *columns, const struct attribution *attribution,
                      uint32_t tile)
{
    const struct row_table *table = attribution->timeline->table;
    const struct tile_timeline *timeline = &attribution->timeline->tiles[tile];
    column_put(&columns[TILE_SENDS], timeline->send_count);
    for (uint32_t i = 0; i < timeline->send_count; i++) {
        const struct send *send = &timeline->sends[i];
        column_put(&columns[SEND_START], send->start);
        column_put(&columns[SEND_ITEMS], send->items);
        column_put(&columns[SEND_PAIRED], send_paired(send));
        column_put(&columns[SEND_ADDRESS], send->address);
        column_put(&columns[SEND_ELEMENTS], send_elements(table, send));
        column_put(&columns[SEND_TRANSFER],
                   attribution->send_transfers[attribution->first_sends[tile] + i]);
        column_put(&columns[SEND_MOVES], send_iterations(table, send) - 1);
        for (uint32_t iteration = 1; iteration < send_iterations(table, send); iteration++)
            column_put(&columns[MOVED_ADDRESS], send_address(table, send, iteration));
    }
}

static void put_receives(struct packed_column *columns, const struct attribution *attribution,
                         uint32_t tile)
{
    const struct tile_timeline *timeline = &attribution->timeline->tiles[tile];
    uint32_t first = attribution->first_receives[tile];
    column_put(&columns[TILE_RECEIVES], timeline->receive_count);
    for (uint32_t i = 0; i < timeline->receive_count; i++) {
        const struct receive *receive = &timeline->receives[i];
        column_put(&columns[RECEIVE_START], receive->start);
        column_put(&columns[RECEIVE_ADDRESS], receive->address);
        column_put(&columns[RECEIVE_ELEMENTS],
                   memory_elements(receive->address, receive_words(receive)));
        column_put(&columns[RECEIVE_SOURCE], receive->source);
        column_put(&columns[RECEIVE_SEND], receive->send);
        column_put(&columns[RECEIVE_TRANSFER], attribution->receive_transfers[first + i]);
        column_put(&columns[RECEIVE_OFFSET], attribution->receive_offsets[first + i]);
    }
}

static void put_row(struct packed_column *columns, const struct row_table *table, uint32_t tile)
{
    const uint32_t *words = table->words + table->row_starts[tile];
    uint32_t count = table_row_words(table, tile), instructions = 0;
    for (uint32_t offset = 0; offset < count; instructions++) {
        struct instruction next = instruction_decode(words + offset, count - offset);
        column_put(&columns[INSTRUCTION_OPCODE], next.opcode);
        column_put(&columns[INSTRUCTION_CYCLES], next.cycles);
        for (uint32_t i = 0; i < next.size; i++)
            column_put(&columns[WORD], words[offset++]);
    }
    column_put(&columns[TILE_INSTRUCTIONS], instructions);
}

static void put_patches(struct packed_column *columns, const struct row_table *table, uint32_t tile)
{
    column_put(&columns[TILE_PATCHES], table->patch_starts[tile + 1] - table->patch_starts[tile]);
    for (size_t patch = table->patch_starts[tile]; patch < table->patch_starts[tile + 1]; patch++) {
        column_put(&columns[PATCH_OFFSET], table->patch_offsets[patch]);
        for (uint32_t i = 0; i < table->iterations; i++)
            column_put(&columns[PATCH_VALUE], table->patch_values[patch * table->iterations + i]);
    }
}

static void put_transfers(struct packed_column *columns, const struct attribution *attribution,
                          const struct phase *phase)
{
    for (size_t i = 0; i < attribution->join_count; i++) {
        const struct join *join = &attribution->joins[i];
        column_put(&columns[JOIN_RECEIVE], join->receive);
        column_put(&columns[JOIN_TRANSFER], join->transfer);
        column_put(&columns[JOIN_OFFSET], join->offset);
        column_put(&columns[JOIN_WORDS], join->words);
    }
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        column_put(&columns[TRANSFER_WORDS], phase->transfers[i].words);
        column_put(&columns[TRANSFER_DESTINATIONS], phase->transfers[i].destination_count);
    }
}

void *report_columns(const struct phase *phase, const struct row_table *table, size_t *size,
                     struct error *error)
{
    struct attribution *attribution = attribution_create(phase, table, error);
    if (!attribution)
        return NULL;
    struct packed_column columns[COLUMN_COUNT] = {0};
    for (uint32_t tile = 0; tile < table->tile_count; tile++) {
        if (table_row_words(table, tile) == 1)
            continue;
        column_put(&columns[TILE], tile);
        put_sends(columns, attribution, tile);
        put_receives(columns, attribution, tile);
        put_row(columns, table, tile);
        put_patches(columns, table, tile);
    }
    put_transfers(columns, attribution, phase);
    attribution_free(attribution);
    return columns_join(columns, COLUMN_COUNT, size, error);
}
