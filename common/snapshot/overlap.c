/*
 * Most writes continue the last one on their tile, so they are first joined into stretches, which
 * are far fewer. Those are sorted by tile, and each tile's are then laid on one bitmap.
 */
#include "common/snapshot/overlap.h"

#include <string.h>

#include "common/base/bits.h"

enum { BITMAP_SIZE = MEMORY_WORDS / 64 + 1 };

/* Word addresses. */
struct extent {
    uint32_t start;
    uint32_t end : 20;
    uint32_t tile : 11;
    uint32_t is_write : 1;
};

struct extents {
    struct work *work;
    LIST(struct extent) list; /* each tile's writes come before its reads */
    uint32_t *counts;         /* by tile */
    uint32_t *written;        /* by tile: a bit for each element */
};

static void add_extent(struct extents *extents, uint32_t tile, uint32_t start, uint32_t end,
                       bool is_write)
{
    *APPEND(extents->work, extents->list) =
        (struct extent){start / WORD_BYTES, end / WORD_BYTES & 0xfffff, tile & 0x7ff, is_write};
    extents->counts[tile]++;
}

struct open_stretch {
    uint32_t start, end; /* in bytes; both 0 before the tile's first write */
};

static void close_stretch(struct extents *extents, uint32_t tile, struct open_stretch stretch)
{
    if (!stretch.end)
        return;
    add_extent(extents, tile, stretch.start, stretch.end, true);
    extents->written[tile] |=
        memory_elements(stretch.start, (stretch.end - stretch.start) / WORD_BYTES);
}

static void add_writes(struct extents *extents, const struct phase *phase, struct series_list list)
{
    struct open_stretch *open = ZEROED(extents->work, struct open_stretch, phase->tile_count);
    for (const struct transfer_series *series = list.items; series < list.items + list.count;
         series++) {
        const struct transfer *first = &phase->transfers[series->first];
        uint32_t bytes = series->words * WORD_BYTES, d = first->first_destination;
        for (uint32_t end = d + first->destination_count; d < end; d++) {
            uint32_t tile = phase->destination_tiles[d], address = phase->destination_addresses[d];
            if (open[tile].end != address) {
                close_stretch(extents, tile, open[tile]);
                open[tile].start = address;
            }
            open[tile].end = address + bytes;
        }
    }
    for (uint32_t tile = 0; tile < phase->tile_count; tile++)
        close_stretch(extents, tile, open[tile]);
}

static void add_transfer_reads(struct extents *extents, const struct phase *phase,
                               const struct transfer *transfer)
{
    uint32_t tile = transfer->source, words = transfer->words;
    for (uint32_t i = 0; i < transfer->source_count; i++) {
        uint32_t address = phase->source_addresses[transfer->first_source + i];
        if (extents->written[tile] & memory_elements(address, words))
            add_extent(extents, tile, address, address + words * WORD_BYTES, false);
    }
}

static void add_reads(struct extents *extents, const struct phase *phase, struct series_list list)
{
    for (const struct transfer_series *series = list.items; series < list.items + list.count;
         series++) {
        const struct transfer *transfers = &phase->transfers[series->first];
        if (!(series->read_hull & extents->written[transfers->source]))
            continue;
        for (uint32_t i = 0; i < series->count; i++)
            add_transfer_reads(extents, phase, &transfers[i]);
    }
}

/* Writes alone, each above the last. */
static bool plainly_apart(const struct extent *next, const struct extent *end)
{
    for (next++; next < end; next++)
        if (!next->is_write || next->start < next[-1].end)
            return false;
    return true;
}

/* The bitmap is clear before, and after too if nothing overlaps. */
static bool any_overlap(uint64_t *bitmap, const struct extent *next, const struct extent *end)
{
    uint32_t low = MEMORY_WORDS, high = 0;
    for (; next < end; next++) {
        if (bits_touch(bitmap, next->start, next->end, next->is_write ? UINT64_MAX : 0))
            return true;
        low = min_u32(low, next->start);
        high = max_u32(high, next->end);
    }
    memset(&bitmap[low / 64], 0, (high / 64 - low / 64 + 1) * sizeof *bitmap);
    return false;
}

static bool find_overlap(struct work *work, const struct phase *phase, struct series_list series)
{
    struct extents extents = {
        .work = work,
        .counts = ZEROED(work, uint32_t, phase->tile_count + 1),
        .written = ZEROED(work, uint32_t, phase->tile_count),
    };
    add_writes(&extents, phase, series);
    add_reads(&extents, phase, series);

    uint32_t *ends = extents.counts;
    counts_to_starts(ends, phase->tile_count);
    struct extent *by_tile = NEW(work, struct extent, extents.list.count);
    for (uint32_t i = 0; i < extents.list.count; i++)
        by_tile[ends[extents.list.items[i].tile]++] = extents.list.items[i];

    uint64_t *bitmap = ZEROED(work, uint64_t, BITMAP_SIZE);
    for (uint32_t tile = 0, start = 0; tile < phase->tile_count; start = ends[tile++]) {
        work_poll(work);
        const struct extent *first = by_tile + start, *end = by_tile + ends[tile];
        if (first < end && !plainly_apart(first, end) && any_overlap(bitmap, first, end))
            return true;
    }
    return false;
}

bool phase_is_independent(struct work *work, const struct phase *phase, struct series_list series)
{
    if (phase->known_independent)
        return true;
    struct arena mark = work->scratch;
    bool overlap = find_overlap(work, phase, series);
    arena_rewind(&work->scratch, mark);
    return !overlap;
}
