#include "common/snapshot/series.h"

#include <string.h>

enum { PART_TRANSFERS = 1 << 16 }; /* for one task; a series also stops where a part does */

static struct transfer_series make_series(const struct phase *phase, uint32_t first, uint32_t count,
                                          uint32_t words, uint32_t lowest_read, uint32_t read_end)
{
    const struct transfer *transfer = &phase->transfers[first];
    return (struct transfer_series){
        .first = first,
        .count = count,
        .words = words,
        .first_destination = transfer->first_destination,
        .destination_count = transfer->destination_count,
        .source = transfer->source,
        .read_hull = memory_elements(lowest_read, (read_end - lowest_read) / WORD_BYTES),
    };
}

static struct transfer_series lone_transfer(const struct phase *phase, uint32_t first)
{
    const struct transfer *transfer = &phase->transfers[first];
    const uint32_t *reads = &phase->source_addresses[transfer->first_source];
    uint32_t lowest = reads[0], highest = reads[0];
    for (uint32_t i = 1; i < transfer->source_count; i++) {
        lowest = min_u32(lowest, reads[i]);
        highest = max_u32(highest, reads[i]);
    }
    return make_series(phase, first, 1, transfer->words, lowest,
                       highest + transfer->words * WORD_BYTES);
}

static struct transfer_series simple_transfers(const struct phase *phase, uint32_t first,
                                               uint32_t most)
{
    const struct transfer *transfers = &phase->transfers[first];
    const uint32_t *reads = &phase->source_addresses[transfers->first_source];
    const uint32_t *writes = &phase->destination_addresses[transfers->first_destination];
    const uint16_t *tiles = &phase->destination_tiles[transfers->first_destination];
    uint32_t count = 0, source = transfers->source;
    uint32_t reached = writes[0], lowest = MEMORY_END, read_end = 0;
    do {
        uint32_t bytes = transfers[count].words * (uint32_t)WORD_BYTES;
        reached += bytes;
        lowest = min_u32(lowest, reads[count]);
        read_end = max_u32(read_end, reads[count] + bytes);
    } while (++count < most && writes[count] == reached && tiles[count] == tiles[0] &&
             transfers[count].source == source && transfer_is_simple(&transfers[count]));
    return make_series(phase, first, count, (reached - writes[0]) / WORD_BYTES, lowest, read_end);
}

struct series_finder {
    const struct phase *phase;
    struct series_list *parts;
};

static struct series_list find_series(struct work *work, const struct phase *phase, uint32_t first)
{
    uint32_t end = first + min_u32(phase->transfer_count - first, PART_TRANSFERS);
    struct transfer_series *items = NEW(work, struct transfer_series, end - first), *next = items;
    for (; first < end; first += next++->count)
        *next = transfer_is_simple(&phase->transfers[first])
                    ? simple_transfers(phase, first, end - first)
                    : lone_transfer(phase, first);
    return (struct series_list){items, (uint32_t)(next - items)};
}

static void find_part(struct work *work, void *argument, size_t index)
{
    struct series_finder *finder = argument;
    struct series_list part = find_series(work, finder->phase, (uint32_t)index * PART_TRANSFERS);
    part.items = work_copy(work, &work->kept, part.items, part.count * sizeof *part.items);
    finder->parts[index] = part;
}

struct series_list phase_series(struct work *work, const struct phase *phase)
{
    if (phase->transfer_count <= PART_TRANSFERS)
        return find_series(work, phase, 0);
    uint32_t part_count = (phase->transfer_count - 1) / PART_TRANSFERS + 1, count = 0;
    struct series_list *parts = NEW(work, struct series_list, part_count);
    work_spread(work, part_count, find_part, &(struct series_finder){phase, parts});
    for (uint32_t i = 0; i < part_count; i++)
        count += parts[i].count;
    struct transfer_series *items = NEW(work, struct transfer_series, count), *next = items;
    for (uint32_t i = 0; i < part_count; i++)
        next = mempcpy(next, parts[i].items, parts[i].count * sizeof *items);
    return (struct series_list){items, count};
}
