#include "common/snapshot/series.h"

static uint32_t elements_between(uint32_t lowest, uint32_t end)
{
    return memory_elements(lowest, (end - lowest) / WORD_BYTES);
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
    return (struct transfer_series){
        first, 1, transfer->words,
        elements_between(lowest, highest + transfer->words * WORD_BYTES)};
}

static struct transfer_series simple_transfers(const struct phase *phase, uint32_t first)
{
    const struct transfer *transfers = &phase->transfers[first];
    const uint32_t *reads = &phase->source_addresses[transfers->first_source];
    const uint32_t *writes = &phase->destination_addresses[transfers->first_destination];
    const uint16_t *tiles = &phase->destination_tiles[transfers->first_destination];
    uint32_t count = 0, most = phase->transfer_count - first, source = transfers->source;
    uint32_t reached = writes[0], lowest = MEMORY_END, read_end = 0;
    do {
        uint32_t bytes = transfers[count].words * (uint32_t)WORD_BYTES;
        reached += bytes;
        lowest = min_u32(lowest, reads[count]);
        read_end = max_u32(read_end, reads[count] + bytes);
    } while (++count < most && writes[count] == reached && tiles[count] == tiles[0] &&
             transfers[count].source == source && transfer_is_simple(&transfers[count]));
    return (struct transfer_series){first, count, (reached - writes[0]) / WORD_BYTES,
                                    elements_between(lowest, read_end)};
}

struct series_list phase_series(struct work *work, const struct phase *phase)
{
    LIST(struct transfer_series) list = {NEW(work, struct transfer_series, 1), 0, 1};
    for (uint32_t first = 0; first < phase->transfer_count;) {
        struct transfer_series series = transfer_is_simple(&phase->transfers[first])
                                            ? simple_transfers(phase, first)
                                            : lone_transfer(phase, first);
        *APPEND(work, list) = series;
        first += series.count;
    }
    return (struct series_list){list.items, list.items + list.count};
}
