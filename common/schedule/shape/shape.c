/* The first pass: finds where a phase's accesses get in each other's way. */
#include "common/schedule/shape/shape.h"

#include <stdlib.h>

#include "common/machine/geometry.h"
#include "common/snapshot/overlap.h"

static struct access make_access(uint32_t address, uint32_t words, uint32_t transfer)
{
    return (struct access){address / WORD_BYTES << SPAN_WORD_BITS | words, transfer};
}

static uint32_t *copy_starts(struct work *work, const uint32_t *starts, uint32_t tile_count)
{
    return work_copy(work, &work->scratch, starts, tile_count * sizeof *starts);
}

struct accesses gather_writes(struct work *work, const struct shape *shape)
{
    const struct phase *phase = shape->phase;
    struct access *items = NEW(work, struct access, phase->destination_count);
    uint32_t *next = copy_starts(work, shape->writes.starts, phase->tile_count);
    for (uint32_t i = 0, d = 0; i < phase->transfer_count; i++) {
        uint32_t words = phase->transfers[i].words;
        for (uint32_t end = d + phase->transfers[i].destination_count; d < end; d++)
            items[next[phase->destination_tiles[d]]++] =
                make_access(phase->destination_addresses[d], words, i);
    }
    return (struct accesses){shape->writes.starts, items};
}

/* By tile: a bit for each element. It also counts each tile's writes. */
static uint32_t *find_written(struct work *work, struct shape *shape, struct series_list list)
{
    const struct phase *phase = shape->phase;
    uint32_t *counts = shape->writes.starts = KEEP_ZEROED(work, uint32_t, phase->tile_count + 1);
    uint32_t *written = ZEROED(work, uint32_t, phase->tile_count);
    for (const struct transfer_series *next = list.items; next < list.items + list.count; next++) {
        const struct transfer_series series = *next;
        uint32_t d = series.first_destination;
        for (uint32_t end = d + series.destination_count; d < end; d++) {
            uint32_t tile = phase->destination_tiles[d];
            counts[tile] += series.count;
            written[tile] |= memory_elements(phase->destination_addresses[d], series.words);
        }
    }
    counts_to_starts(counts, phase->tile_count);
    return written;
}

static bool find_contested(struct work *work, struct shape *shape, struct series_list list)
{
    const struct phase *phase = shape->phase;
    uint32_t *written = find_written(work, shape, list), any = 0;
    shape->contested = KEEP_ZEROED(work, uint32_t, phase->tile_count);
    for (const struct transfer_series *series = list.items; series < list.items + list.count;
         series++) {
        const struct transfer *transfers = &phase->transfers[series->first];
        uint32_t tile = series->source, read = 0;
        if (!(series->read_hull & written[tile] & ~shape->contested[tile]))
            continue;
        for (uint32_t i = 0; i < series->count; i++)
            read |= transfer_read_elements(phase, &transfers[i]);
        any |= shape->contested[tile] |= read & written[tile];
    }
    return any;
}

static void mark_contested_accesses(struct work *work, struct shape *shape)
{
    const struct phase *phase = shape->phase;
    shape->read_elements = KEEP(work, uint32_t, phase->transfer_count);
    shape->write_elements = KEEP(work, uint32_t, phase->destination_count);
    for (uint32_t i = 0, d = 0; i < phase->transfer_count; i++) {
        const struct transfer *transfer = &phase->transfers[i];
        shape->read_elements[i] =
            transfer_read_elements(phase, transfer) & shape->contested[transfer->source];
        for (uint32_t end = d + transfer->destination_count; d < end; d++)
            shape->write_elements[d] =
                memory_elements(phase->destination_addresses[d], transfer->words) &
                shape->contested[phase->destination_tiles[d]];
    }
}

static void gather_contested_reads(struct work *work, const struct shape *shape,
                                   struct accesses *reads)
{
    const struct phase *phase = shape->phase;
    for (uint32_t i = 0; i < phase->transfer_count; i++)
        if (shape->read_elements[i])
            reads->starts[phase->transfers[i].source] += phase->transfers[i].source_count;
    counts_to_starts(reads->starts, phase->tile_count);

    reads->items = NEW(work, struct access, reads->starts[phase->tile_count]);
    uint32_t *next = copy_starts(work, reads->starts, phase->tile_count);
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        const struct transfer *transfer = &phase->transfers[i];
        for (uint32_t k = 0; shape->read_elements[i] && k < transfer->source_count; k++)
            reads->items[next[transfer->source]++] =
                make_access(phase_source_address(phase, transfer, k), transfer->words, i);
    }
}

static void build_shape(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct shape *shape = argument;
    struct series_list series = phase_series(work, shape->phase);
    bool contested = find_contested(work, shape, series);
    if (contested)
        mark_contested_accesses(work, shape);
    if (phase_is_independent(work, shape->phase, series))
        return;
    struct accesses reads = {.starts = ZEROED(work, uint32_t, shape->phase->tile_count + 1)};
    if (contested)
        gather_contested_reads(work, shape, &reads);
    struct accesses writes = gather_writes(work, shape);
    find_dependencies(work, shape, &writes, &reads);
}

struct shape *shape_create(const struct phase *phase, const struct runner *runner,
                           struct error *error)
{
    if (phase->longest > MAX_ITEMS) {
        error_set(error, ERROR_INTERNAL, "a transfer of %u words was not cut into messages",
                  phase->longest);
        return NULL;
    }
    struct shape *shape = calloc(1, sizeof *shape);
    if (!shape) {
        error_no_memory(error);
        return NULL;
    }
    shape->phase = phase;
    if (work_run(runner, build_shape, shape, &shape->arena, error))
        return shape;
    free(shape);
    return NULL;
}

void shape_free(struct shape *shape)
{
    if (shape)
        arena_free(&shape->arena);
    free(shape);
}
