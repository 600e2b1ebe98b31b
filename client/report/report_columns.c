/*
 * Each field is a column: each value less the one before, as zigzag LEB128. Like values then
 * lie together and are mostly small and repetitive, which suits deflate.
 */
#include "client/report/report_columns.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/inspect/attribution.h"

/* In the order of COLUMNS in data.js. Tiles are the active ones; the rest go tile by tile. */
enum column_name {
    LENGTH, /* of each of the others */
    TILE,
    TILE_SENDS,
    TILE_RECEIVES,
    TILE_INSTRUCTIONS,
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
    INSTRUCTION_OPCODE,
    INSTRUCTION_CYCLES,
    WORD,
    COLUMN_COUNT,
};

enum { MAX_NUMBER_BYTES = 5 };

struct packed_column {
    uint8_t *bytes;
    size_t size, room;
    uint32_t count, previous;
    bool failed;
};

static void put(struct packed_column *column, uint32_t value)
{
    if (!ARRAY_RESERVE(column->bytes, column->room, column->size + MAX_NUMBER_BYTES)) {
        column->failed = true;
        return;
    }
    uint32_t change = value - column->previous;
    uint32_t zigzag = change << 1 ^ -(change >> 31);
    for (; zigzag >= 0x80; zigzag >>= 7)
        column->bytes[column->size++] = (uint8_t)(zigzag | 0x80);
    column->bytes[column->size++] = (uint8_t)zigzag;
    column->previous = value;
    column->count++;
}

static void put_sends(struct packed_column *columns, const struct attribution *attribution,
                      uint32_t tile)
{
    const struct row_table *table = attribution->timeline->table;
    const struct tile_timeline *timeline = &attribution->timeline->tiles[tile];
    put(&columns[TILE_SENDS], timeline->send_count);
    for (uint32_t i = 0; i < timeline->send_count; i++) {
        const struct send *send = &timeline->sends[i];
        put(&columns[SEND_START], send->start);
        put(&columns[SEND_ITEMS], send->items);
        put(&columns[SEND_PAIRED], send_paired(send));
        put(&columns[SEND_ADDRESS], send->address);
        put(&columns[SEND_ELEMENTS], send_elements(table, send));
        put(&columns[SEND_TRANSFER],
            attribution->send_transfers[attribution->first_sends[tile] + i]);
        put(&columns[SEND_MOVES], send_iterations(table, send) - 1);
        for (uint32_t iteration = 1; iteration < send_iterations(table, send); iteration++)
            put(&columns[MOVED_ADDRESS], send_address(table, send, iteration));
    }
}

static void put_receives(struct packed_column *columns, const struct attribution *attribution,
                         uint32_t tile)
{
    const struct tile_timeline *timeline = &attribution->timeline->tiles[tile];
    const uint32_t *transfers = attribution->receive_transfers + attribution->first_receives[tile];
    put(&columns[TILE_RECEIVES], timeline->receive_count);
    for (uint32_t i = 0; i < timeline->receive_count; i++) {
        const struct receive *receive = &timeline->receives[i];
        put(&columns[RECEIVE_START], receive->start);
        put(&columns[RECEIVE_ADDRESS], receive->address);
        put(&columns[RECEIVE_ELEMENTS], memory_elements(receive->address, receive_words(receive)));
        put(&columns[RECEIVE_SOURCE], receive->source);
        put(&columns[RECEIVE_SEND], receive->send);
        put(&columns[RECEIVE_TRANSFER], transfers[i]);
    }
}

static void put_row(struct packed_column *columns, const struct row_table *table, uint32_t tile)
{
    const uint32_t *words = table->words + table->row_starts[tile];
    uint32_t count = table_row_words(table, tile), instructions = 0;
    for (uint32_t offset = 0; offset < count; instructions++) {
        struct instruction next = instruction_decode(words + offset, count - offset);
        put(&columns[INSTRUCTION_OPCODE], next.opcode);
        put(&columns[INSTRUCTION_CYCLES], next.cycles);
        for (uint32_t i = 0; i < next.size; i++)
            put(&columns[WORD], words[offset++]);
    }
    put(&columns[TILE_INSTRUCTIONS], instructions);
}

static uint8_t *join(struct packed_column *columns, size_t *size)
{
    for (size_t i = LENGTH + 1; i < COLUMN_COUNT; i++)
        put(&columns[LENGTH], columns[i].count);
    *size = 0;
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        if (columns[i].failed)
            return NULL;
        *size += columns[i].size;
    }
    uint8_t *bytes = malloc(*size), *next = bytes;
    for (size_t i = 0; bytes && i < COLUMN_COUNT; i++)
        if (columns[i].size)
            next = mempcpy(next, columns[i].bytes, columns[i].size);
    return bytes;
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
        put(&columns[TILE], tile);
        put_sends(columns, attribution, tile);
        put_receives(columns, attribution, tile);
        put_row(columns, table, tile);
    }
    attribution_free(attribution);
    uint8_t *bytes = join(columns, size);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        free(columns[i].bytes);
    if (!bytes)
        error_no_memory(error);
    return bytes;
}
