#include "common/verify/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/verify/fault.h"
#include "common/verify/plain_row.h"
#include "common/verify/spread.h"

enum { SENDS_PER_SLOT = 3 };

bool timeline_allocate_sends(struct tile_timeline *timeline, size_t count, size_t spare)
{
    timeline->slot_count = (uint32_t)(count / SENDS_PER_SLOT + 1);
    timeline->sends = malloc((count + spare) * sizeof(struct send) +
                             (timeline->slot_count + 1) * sizeof(uint32_t));
    if (timeline->sends)
        timeline->slots = (uint32_t *)(timeline->sends + count + spare);
    return timeline->sends;
}

void timeline_index_sends(struct tile_timeline *timeline)
{
    if (!timeline->send_count)
        return;
    const struct send *sends = timeline->sends;
    uint32_t *slots = timeline->slots, count = timeline->send_count,
             slot_count = timeline->slot_count, bits = 0;
    while (sends[count - 1].start >> bits >= slot_count)
        bits++;
    timeline->slot_bits = bits;
    memset(slots, 0, (slot_count + 1) * sizeof *slots);
    for (uint32_t i = 0; i < count; i++)
        slots[(sends[i].start >> bits) + 1] = i + 1;
    for (uint32_t slot = 1, before = 0; slot <= slot_count; slot++)
        slots[slot] = before = max_u32(slots[slot], before);
}

static void clear_tile(struct tile_timeline *tile)
{
    free(tile->sends);
    free(tile->receives);
    *tile = (struct tile_timeline){0};
}

/* Room for the lists of one row at a time. */
struct row_room {
    size_t words;
    struct control *controls; /* muxes, pointers and formats */
    struct selection *selections;
};

static bool room_reserve(struct row_room *room, size_t words)
{
    if (words < room->words)
        return true;
    free(room->controls);
    free(room->selections);
    room->words = words + words / 2 + 1;
    room->controls = malloc(3 * room->words * sizeof *room->controls);
    room->selections = malloc(room->words * sizeof *room->selections);
    return room->controls && room->selections;
}

static struct row begin_row(struct timeline *timeline, uint32_t tile)
{
    timeline->tiles[tile].site = tile_site(tile);
    return (struct row){.table = timeline->table,
                        .tile = tile,
                        .timeline = &timeline->tiles[tile],
                        .written_from = MEMORY_END};
}

static bool decode_row(struct row *row, struct row_room *room, struct error *error)
{
    if (!room_reserve(room, table_row_words(row->table, row->tile))) {
        error_no_memory(error);
        return false;
    }
    row->muxes.list = room->controls;
    row->pointers.list = room->controls + room->words;
    row->formats.list = room->controls + 2 * room->words;
    row->selections = room->selections;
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

struct pair_decoder {
    struct timeline *timeline;
    struct plain_reader *plain; /* may be NULL */
    struct row_room rooms[2];
};

static bool read_plain_pair(struct pair_decoder *decoder, uint32_t first, uint32_t count,
                            struct row rows[2])
{
    bool plain = decoder->plain;
    for (uint32_t i = 0; plain && i < count; i++) {
        rows[i] = begin_row(decoder->timeline, first + i);
        plain = plain_row_read(decoder->plain, &rows[i]);
    }
    return plain;
}

static bool read_any_pair(struct pair_decoder *decoder, uint32_t first, uint32_t count,
                          struct row rows[2], struct error *error)
{
    for (uint32_t i = 0; i < count; i++) {
        clear_tile(&decoder->timeline->tiles[first + i]);
        rows[i] = begin_row(decoder->timeline, first + i);
        if (!decode_row(&rows[i], &decoder->rooms[i], error))
            return false;
    }
    for (uint32_t i = 0; i < count; i++)
        if (!row_receive(&rows[i], &rows[1 - i], error))
            return false;
    return true;
}

static bool decode_pair(struct pair_decoder *decoder, uint32_t first, uint32_t count,
                        struct error *error)
{
    struct row rows[2] = {0}; /* a missing partner stays empty */
    if (!read_plain_pair(decoder, first, count, rows) &&
        !read_any_pair(decoder, first, count, rows, error))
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
    uint32_t longest = 0;
    for (uint32_t tile = first; tile < end; tile++)
        longest = max_u32(longest, table_row_words(timeline->table, tile));
    struct pair_decoder decoder = {.timeline = timeline,
                                   .plain = plain_reader_create(timeline->table, longest)};
    bool decoded = true;
    for (uint32_t tile = first; decoded && tile < end; tile += 2) {
        uint32_t count = min_u32(end - tile, 2);
        if (!is_idle(timeline->table, tile) || !is_idle(timeline->table, tile + count - 1))
            decoded = decode_pair(&decoder, tile, count, error);
    }
    for (size_t i = 0; i < COUNT_OF(decoder.rooms); i++) {
        free(decoder.rooms[i].controls);
        free(decoder.rooms[i].selections);
    }
    plain_reader_free(decoder.plain);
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
    if (!spread_tiles(table, runner, decode_tiles, timeline, error)) {
        timeline_free(timeline);
        return NULL;
    }
    for (uint32_t tile = 0; tile < table->tile_count; tile++)
        timeline->send_count += timeline->tiles[tile].send_count;
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    for (uint32_t i = 0; i < timeline->table->tile_count; i++)
        if (timeline->tiles[i].sends || timeline->tiles[i].receives)
            clear_tile(&timeline->tiles[i]);
    free(timeline);
}
