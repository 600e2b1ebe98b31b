/*
 * Each tile's writes are listed, and joined where one continues the last. A tile's are then laid on
 * one bitmap, and the reads that come near any are looked up in it.
 */
#include "common/snapshot/overlap.h"

#include <string.h>

#include "common/base/bits.h"
#include "common/base/sort.h"

enum { BITMAP_SIZE = MEMORY_WORDS / 64 + 1 };

/* Byte addresses. */
struct extent {
    uint32_t start, end;
};

struct tile_extents {
    struct extent *writes; /* just after one of zeros, which nothing continues */
    struct extent *last_write;
    struct extent hull;
    uint32_t elements; /* of the hull */
    LIST(struct extent) reads;
};

static struct tile_extents *allocate_extents(struct work *work, const struct phase *phase,
                                             struct series_list list)
{
    uint32_t *counts = ZEROED(work, uint32_t, phase->tile_count);
    size_t total = phase->tile_count;
    for (uint32_t i = 0; i < list.count; i++) {
        const struct transfer_series series = list.items[i];
        const uint16_t *tiles = &phase->destination_tiles[series.first_destination];
        for (size_t k = 0; k < series.destination_count; k++)
            counts[tiles[k]]++;
        total += series.destination_count;
    }
    struct tile_extents *tiles = NEW(work, struct tile_extents, phase->tile_count);
    struct extent *next = NEW(work, struct extent, total);
    for (uint32_t tile = 0; tile < phase->tile_count; next += 1 + counts[tile++]) {
        *next = (struct extent){0};
        tiles[tile] = (struct tile_extents){.writes = next + 1, .last_write = next};
    }
    return tiles;
}

static void add_writes(struct tile_extents *extents, const struct phase *phase,
                       struct transfer_series series)
{
    const uint16_t *tiles = &phase->destination_tiles[series.first_destination];
    const uint32_t *addresses = &phase->destination_addresses[series.first_destination];
    for (size_t k = 0; k < series.destination_count; k++) {
        struct extent *last = extents[tiles[k]].last_write;
        if (last->end != addresses[k]) {
            extents[tiles[k]].last_write = ++last;
            last->start = addresses[k];
        }
        last->end = addresses[k] + series.words * WORD_BYTES;
    }
}

static void find_hull(struct tile_extents *tile)
{
    struct extent hull = {MEMORY_END, MEMORY_START};
    for (const struct extent *write = tile->writes; write <= tile->last_write; write++) {
        hull.start = min_u32(hull.start, write->start);
        hull.end = max_u32(hull.end, write->end);
    }
    tile->hull = hull;
    if (hull.start < hull.end)
        tile->elements = memory_elements(hull.start, (hull.end - hull.start) / WORD_BYTES);
}

static void add_reads(struct work *work, struct tile_extents *tiles, const struct phase *phase,
                      struct transfer_series series)
{
    const struct transfer *transfer = &phase->transfers[series.first];
    struct tile_extents *tile = &tiles[series.source];
    if (!(series.read_hull & tile->elements))
        return;
    for (const struct transfer *end = transfer + series.count; transfer < end; transfer++) {
        for (uint32_t i = 0; i < transfer->source_count; i++) {
            uint32_t address = phase->source_addresses[transfer->first_source + i];
            struct extent read = {address, address + transfer->words * WORD_BYTES};
            if (read.start < tile->hull.end && read.end > tile->hull.start)
                *APPEND(work, tile->reads) = read;
        }
    }
}

static bool writes_ascend(const struct tile_extents *tile)
{
    for (const struct extent *write = tile->writes; write < tile->last_write; write++)
        if (write->end > write[1].start)
            return false;
    return true;
}

/* The log of the largest unit, in bytes, of which every extent is made. */
static uint32_t common_unit(const struct extent *next, const struct extent *end)
{
    uint32_t bits = 0;
    for (; next < end; next++)
        bits |= next->start | next->end;
    return (uint32_t)__builtin_ctz(bits);
}

/* The bitmap is clear before, and after too if nothing overlaps. */
static bool has_overlap(uint64_t *bitmap, const struct tile_extents *tile)
{
    if (!tile->reads.count && writes_ascend(tile))
        return false;
    uint32_t unit = common_unit(tile->writes, tile->last_write + 1);
    for (const struct extent *write = tile->writes; write <= tile->last_write; write++)
        if (bits_touch(bitmap, write->start >> unit, write->end >> unit, UINT64_MAX))
            return true;
    for (uint32_t i = 0; i < tile->reads.count; i++) {
        struct extent read = tile->reads.items[i];
        if (bits_touch(bitmap, read.start >> unit, ((read.end - 1) >> unit) + 1, 0))
            return true;
    }
    uint32_t low = (tile->hull.start >> unit) / 64, high = (tile->hull.end >> unit) / 64;
    memset(&bitmap[low], 0, (high - low + 1) * sizeof *bitmap);
    return false;
}

/* A multicast mostly has one address on all its tiles. Then this order joins all that can be. */
static void add_writes_by_address(struct work *work, struct tile_extents *tiles,
                                  const struct phase *phase, struct series_list list)
{
    uint64_t *order = NEW(work, uint64_t, 2 * (size_t)list.count);
    for (uint32_t i = 0; i < list.count; i++)
        order[i] =
            (uint64_t)phase->destination_addresses[list.items[i].first_destination] << 32 | i;
    sort_by_high_bits(order, order + list.count, list.count, 32);
    for (uint32_t i = 0; i < list.count; i++)
        add_writes(tiles, phase, list.items[(uint32_t)order[i]]);
}

static bool find_overlap(struct work *work, const struct phase *phase, struct series_list list)
{
    struct tile_extents *tiles = allocate_extents(work, phase, list);
    add_writes_by_address(work, tiles, phase, list);
    for (uint32_t tile = 0; tile < phase->tile_count; tile++)
        find_hull(&tiles[tile]);
    for (uint32_t i = 0; i < list.count; i++)
        add_reads(work, tiles, phase, list.items[i]);
    uint64_t *bitmap = ZEROED(work, uint64_t, BITMAP_SIZE);
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        work_poll(work);
        if (has_overlap(bitmap, &tiles[tile]))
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
