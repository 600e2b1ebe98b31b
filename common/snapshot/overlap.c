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
    struct extent *items; /* each tile's writes come before its reads */
    uint32_t count;
    uint32_t *counts;  /* by tile */
    uint32_t *written; /* by tile: a bit for each element */
};

static void add_extent(struct extents *extents, uint32_t tile, uint32_t start, uint32_t end,
                       bool is_write)
{
    extents->items[extents->count++] =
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

static void add_writes(struct work *work, struct extents *extents, const struct phase *phase)
{
    struct open_stretch *open = ZEROED(work, struct open_stretch, phase->tile_count);
    for (uint32_t i = 0, d = 0; i < phase->transfer_count; i++) {
        uint32_t bytes = phase->transfers[i].words * (uint32_t)WORD_BYTES;
        for (uint32_t end = d + phase->transfers[i].destination_count; d < end; d++) {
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

static void add_reads(struct extents *extents, const struct phase *phase)
{
    for (uint32_t i = 0, s = 0; i < phase->transfer_count; i++) {
        uint32_t tile = phase->transfers[i].source, words = phase->transfers[i].words;
        for (uint32_t end = s + phase->transfers[i].source_count; s < end; s++) {
            uint32_t address = phase->source_addresses[s];
            if (extents->written[tile] & memory_elements(address, words))
                add_extent(extents, tile, address, address + words * WORD_BYTES, false);
        }
    }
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

static bool find_overlap(struct work *work, const struct phase *phase)
{
    struct extents extents = {
        .items = NEW(work, struct extent, (size_t)phase->destination_count + phase->source_count),
        .counts = ZEROED(work, uint32_t, phase->tile_count + 1),
        .written = ZEROED(work, uint32_t, phase->tile_count),
    };
    add_writes(work, &extents, phase);
    add_reads(&extents, phase);

    uint32_t *ends = extents.counts;
    counts_to_starts(ends, phase->tile_count);
    struct extent *by_tile = NEW(work, struct extent, extents.count);
    for (uint32_t i = 0; i < extents.count; i++)
        by_tile[ends[extents.items[i].tile]++] = extents.items[i];

    uint64_t *bitmap = ZEROED(work, uint64_t, BITMAP_SIZE);
    for (uint32_t tile = 0, start = 0; tile < phase->tile_count; start = ends[tile++]) {
        work_poll(work);
        if (ends[tile] - start > 1 && any_overlap(bitmap, by_tile + start, by_tile + ends[tile]))
            return true;
    }
    return false;
}

bool phase_is_independent(struct work *work, const struct phase *phase)
{
    if (phase->known_independent)
        return true;
    struct arena mark = work->scratch;
    bool overlap = find_overlap(work, phase);
    arena_rewind(&work->scratch, mark);
    return !overlap;
}
