/*
 * R11: which transfers must keep their list order.
 *
 * Few tiles have dependencies, so a bitmap of each one's written words rules them out
 * first. Where accesses do overlap, each paints its range in list order and follows the transfers
 * whose paint it covers. That orders two reads of the same written words as well, which costs
 * little, since they share a port anyway, and keeps the edges linear in number.
 */
#include <string.h>

#include "common/base/bits.h"
#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/schedule/shape/shape.h"

enum { BITMAP_SIZE = MEMORY_WORDS / 64 + 1 };

struct edge {
    uint32_t leader, follower;
};

struct finder {
    struct work *work;
    uint64_t *written; /* a bit for each word of the tile in hand */
    uint64_t *borders; /* a bit for each word where the paint changes */
    uint32_t *painter; /* at each border, the transfer that painted from there on, or NONE */
    LIST(struct edge) edges;
};

static bool is_written(const struct finder *finder, struct access access)
{
    return bits_touch(finder->written, access_start(access), access_end(access), 0);
}

/* Marks the writes, and says whether any two overlap. */
static bool mark_writes(struct finder *finder, struct access_range writes, uint32_t *low,
                        uint32_t *high)
{
    bool overlap = false;
    while (writes.next != writes.end) {
        struct stretch stretch = take_stretch(&writes);
        overlap |= bits_touch(finder->written, stretch.start, stretch.end, UINT64_MAX);
        *low = min_u32(*low, stretch.start);
        *high = max_u32(*high, stretch.end);
    }
    return overlap;
}

static uint32_t painter_at(const struct finder *finder, uint32_t word)
{
    uint64_t mask = UINT64_MAX >> (63 - word % 64);
    /* No stroke is longer than a transfer, so a border further back can only end one. */
    for (uint32_t i = word / 64; i >= (word - MAX_ITEMS) / 64; i--, mask = UINT64_MAX)
        if (finder->borders[i] & mask)
            return finder
                ->painter[64 * i + 63 - (uint32_t)__builtin_clzll(finder->borders[i] & mask)];
    return NONE;
}

static void set_border(struct finder *finder, uint32_t word, uint32_t painter)
{
    finder->borders[word / 64] |= UINT64_C(1) << word % 64;
    finder->painter[word] = painter;
}

static void add_edge(struct finder *finder, uint32_t leader, uint32_t follower)
{
    if (leader != NONE && leader != follower)
        *APPEND(finder->work, finder->edges) = (struct edge){leader, follower};
}

static void paint(struct finder *finder, struct access access)
{
    uint32_t start = access_start(access), end = access_end(access);
    set_border(finder, start, painter_at(finder, start));
    set_border(finder, end, painter_at(finder, end));
    uint64_t mask = UINT64_MAX << start % 64;
    for (uint32_t i = start / 64; i <= end / 64; i++, mask = UINT64_MAX) {
        if (i == end / 64)
            mask &= ~(UINT64_MAX << end % 64);
        for (uint64_t bits = finder->borders[i] & mask; bits; bits &= bits - 1)
            add_edge(finder, finder->painter[64 * i + (uint32_t)__builtin_ctzll(bits)],
                     access.transfer);
        finder->borders[i] &= ~mask;
    }
    set_border(finder, start, access.transfer);
}

static void paint_tile(struct finder *finder, struct access_range writes, struct access_range reads)
{
    if (!finder->borders) {
        finder->borders = NEW(finder->work, uint64_t, BITMAP_SIZE);
        finder->painter = NEW(finder->work, uint32_t, MEMORY_WORDS + 1);
    }
    memset(finder->borders, 0, BITMAP_SIZE * sizeof *finder->borders);
    while (writes.next != writes.end || reads.next != reads.end) {
        work_poll(finder->work);
        if (reads.next == reads.end ||
            (writes.next != writes.end && writes.next->transfer < reads.next->transfer))
            paint(finder, *writes.next++);
        else if (is_written(finder, *reads.next++))
            paint(finder, reads.next[-1]);
    }
}

static void search_tile(struct finder *finder, struct access_range writes,
                        struct access_range reads)
{
    uint32_t low = MEMORY_WORDS, high = 0;
    bool overlap = mark_writes(finder, writes, &low, &high);
    for (const struct access *read = reads.next; read != reads.end && !overlap; read++)
        overlap = is_written(finder, *read);
    if (overlap)
        paint_tile(finder, writes, reads);
    memset(&finder->written[low / 64], 0, (high / 64 - low / 64 + 1) * sizeof *finder->written);
}

/* Nothing reads what is written to scratch, so the order of those writes does not matter. */
static struct access_range outside_scratch(struct work *work, struct access_range writes,
                                           struct scratch_range scratch)
{
    if (!scratch.bytes)
        return writes;
    struct access *kept = NEW(work, struct access, (size_t)(writes.end - writes.next)), *end = kept;
    for (; writes.next != writes.end; writes.next++)
        if (!scratch_overlap(scratch, access_start(*writes.next) * WORD_BYTES, 1))
            *end++ = *writes.next;
    return (struct access_range){kept, end};
}

static void keep_edges(struct work *work, struct shape *shape, const struct edge *edges,
                       uint32_t count)
{
    uint32_t transfers = shape->phase->transfer_count;
    uint32_t *starts = KEEP_ZEROED(work, uint32_t, transfers + 1);
    shape->dependent = KEEP_ZEROED(work, bool, transfers);
    for (uint32_t i = 0; i < count; i++) {
        starts[edges[i].leader]++;
        shape->dependent[edges[i].leader] = shape->dependent[edges[i].follower] = true;
    }
    counts_to_starts(starts, transfers);
    uint32_t *next = work_copy(work, &work->scratch, starts, transfers * sizeof *starts);
    shape->follower_starts = starts;
    shape->followers = KEEP(work, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        shape->followers[next[edges[i].leader]++] = edges[i].follower;
}

void find_dependencies(struct work *work, struct shape *shape, const struct accesses *all_writes,
                       const struct accesses *reads)
{
    struct finder finder = {.work = work, .written = ZEROED(work, uint64_t, BITMAP_SIZE)};
    for (uint32_t tile = 0; tile < shape->phase->tile_count; tile++) {
        struct access_range writes = outside_scratch(work, tile_accesses(all_writes, tile),
                                                     phase_scratch(shape->phase, tile));
        if (writes.next != writes.end)
            search_tile(&finder, writes, tile_accesses(reads, tile));
    }
    if (finder.edges.count)
        keep_edges(work, shape, finder.edges.items, finder.edges.count);
}
