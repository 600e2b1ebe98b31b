#include "common/analysis/memory_use.h"

#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/machine/memory.h"
#include "common/snapshot/transform.h"

/* By tile, a bit for each element. */
struct element_use {
    uint32_t read[MAX_TILES], written[MAX_TILES];
    uint32_t any; /* on any tile, scratch included */
};

static void add_use(struct element_use *use, const struct phase *phase)
{
    for (uint32_t t = 0; t < phase->transfer_count; t++) {
        const struct transfer *transfer = &phase->transfers[t];
        use->read[transfer->source] |= transfer_read_elements(phase, transfer);
        for (uint32_t i = 0, at = transfer->first_destination; i < transfer->destination_count; i++)
            use->written[phase->destination_tiles[at + i]] |=
                memory_elements(phase->destination_addresses[at + i], transfer->words);
    }
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        struct scratch_range scratch = phase_scratch(phase, tile);
        use->any |= use->read[tile] | use->written[tile];
        if (scratch.bytes)
            use->any |= memory_elements(scratch.address, scratch.bytes / WORD_BYTES);
    }
}

/* The longest run of free elements, or the highest that has the bytes: rows need the low ones. */
static struct byte_range free_range(uint32_t used, uint32_t bytes)
{
    struct byte_range longest = {0};
    uint32_t end = MEMORY_END;
    for (uint32_t element = ELEMENT_COUNT; element-- && longest.bytes < bytes;) {
        uint32_t start = memory_element_start(element);
        if (used >> element & 1)
            end = start;
        else if (end - start > longest.bytes)
            longest = (struct byte_range){start, end - start};
    }
    longest.bytes = min_u32(longest.bytes, bytes);
    return longest;
}

struct byte_range untouched_range(const struct program *program, uint32_t most_bytes)
{
    struct element_use use = {0};
    for (size_t p = 0; p < program->count; p++)
        add_use(&use, program->phases[p].phase);
    return free_range(use.any, most_bytes);
}

/* A bit for each element from which at least a quarter as much is contested as from the worst. */
static uint32_t most_contested(const struct phase *phase, const struct element_use *use)
{
    uint64_t words[ELEMENT_COUNT] = {0}, most = 0;
    for (uint32_t t = 0; t < phase->transfer_count; t++) {
        const struct transfer *transfer = &phase->transfers[t];
        uint32_t contested =
            transfer_read_elements(phase, transfer) & use->written[transfer->source];
        for (; contested; contested &= contested - 1) {
            uint64_t sum = words[__builtin_ctz(contested)] += transfer->words;
            most = sum > most ? sum : most;
        }
    }
    uint32_t elements = 0;
    for (uint32_t element = 0; most && element < ELEMENT_COUNT; element++)
        elements |= (uint32_t)(4 * words[element] >= most) << element;
    return elements;
}

/* What the sends that start in `range` read: as much, or more. */
static uint32_t reach_of(const struct phase *phase, struct byte_range range)
{
    uint32_t end = range.address + range.bytes;
    for (uint32_t t = 0; t < phase->transfer_count; t++) {
        const struct transfer *transfer = &phase->transfers[t];
        for (uint32_t i = 0; i < transfer->source_count; i++) {
            uint32_t address = phase_source_address(phase, transfer, i);
            if (address - range.address < range.bytes)
                end = max_u32(end, address + transfer->words * WORD_BYTES);
        }
    }
    return end - range.address;
}

static struct byte_range contested_reads(const struct phase *phase, const struct element_use *use)
{
    uint32_t elements = most_contested(phase, use), low = MEMORY_END, high = 0;
    for (uint32_t t = 0; t < phase->transfer_count; t++) {
        const struct transfer *transfer = &phase->transfers[t];
        for (uint32_t i = 0; i < transfer->source_count; i++) {
            uint32_t address = phase_source_address(phase, transfer, i);
            if (memory_elements(address, transfer->words) & elements &
                use->written[transfer->source]) {
                low = min_u32(low, address);
                high = max_u32(high, address + transfer->words * WORD_BYTES);
            }
        }
    }
    return (struct byte_range){low, high > low ? high - low : 0};
}

bool find_buffer_move(const struct phase *phase, struct buffer_move *move)
{
    struct element_use use = {0};
    add_use(&use, phase);
    move->from = contested_reads(phase, &use);
    if (!move->from.bytes)
        return false;
    uint32_t misalignment = move->from.address % (2 * WORD_BYTES); /* kept, for R9 */
    uint32_t bytes = misalignment + reach_of(phase, move->from);
    struct byte_range place = free_range(use.any, bytes);
    move->to = place.address + misalignment;
    return place.bytes == bytes;
}

static bool add_moved(const void *context, struct transfer_copy *copy, struct error *error)
{
    const struct buffer_move *move = context;
    for (size_t i = 0; i < copy->spec.source_count; i++) {
        uint32_t offset = copy->sources[i] - move->from.address;
        if (offset < move->from.bytes)
            copy->sources[i] = move->to + offset;
    }
    return transfer_copy_add(copy, error);
}

struct phase *phase_move_buffer(const struct phase *phase, struct buffer_move move,
                                struct error *error)
{
    return phase_rewrite(phase, add_moved, &move, error);
}
