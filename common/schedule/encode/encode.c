/* Joins a plan and a phase's addresses into a row table. */
#include <string.h>

#include "common/base/util.h"
#include "common/machine/instruction.h"
#include "common/schedule/encode/traffic.h"

/* Tiles are written in batches of about this many messages, one task to a batch. */
enum { BATCH_MESSAGES = 8192 };

struct tile_batch {
    uint32_t first_tile, tile_count;
    uint32_t *words;
    struct row_patch *patches; /* offsets are into `words` */
    uint32_t word_count, patch_count;
    uint32_t first_patch; /* in the table */
};

struct encoder {
    const struct plan *plan;
    const struct phase *phase;
    const struct message_index *index;
    uint32_t *bases, *row_words; /* by tile */
    int32_t *row_cycles;         /* by tile; negative if the row cannot be written */
    LIST(struct tile_batch) batches;
    struct row_table *table;
};

static void write_batch(struct work *work, void *argument, size_t index)
{
    struct encoder *encoder = argument;
    struct tile_batch *batch = &encoder->batches.items[index];
    struct row_traffic *traffic = NEW(work, struct row_traffic, batch->tile_count);
    for (uint32_t i = 0; i < batch->tile_count; i++)
        traffic[i] = gather_traffic(work, encoder->index, batch->first_tile + i);
    struct row_writer writer = {.work = work, .phase = encoder->phase};
    row_writer_reserve(&writer, traffic, batch->tile_count);
    for (uint32_t i = 0, tile = batch->first_tile; i < batch->tile_count; i++, tile++) {
        size_t before = writer.word_count;
        encoder->row_cycles[tile] = row_write(&writer, &traffic[i]);
        encoder->row_words[tile] = (uint32_t)(writer.word_count - before);
        encoder->bases[tile] = traffic[i].incoming_base;
    }
    batch->word_count = (uint32_t)writer.word_count;
    batch->words = work_copy(work, &work->kept, writer.words, writer.word_count * sizeof(uint32_t));
    batch->patch_count = writer.patches.count;
    batch->patches = work_copy(work, &work->kept, writer.patches.items,
                               writer.patches.count * sizeof(struct row_patch));
}

static void form_batches(struct work *work, struct encoder *encoder)
{
    size_t messages = BATCH_MESSAGES;
    for (uint32_t tile = 0; tile < encoder->phase->tile_count; tile++) {
        if (messages >= BATCH_MESSAGES) {
            *APPEND(work, encoder->batches) = (struct tile_batch){.first_tile = tile};
            messages = 0;
        }
        encoder->batches.items[encoder->batches.count - 1].tile_count++;
        messages += message_index_count(encoder->index, tile);
    }
}

static void write_rows(struct work *work, struct encoder *encoder)
{
    uint32_t tile_count = encoder->phase->tile_count;
    encoder->index = message_index_create(work, encoder->plan, encoder->phase);
    encoder->bases = NEW(work, uint32_t, tile_count);
    encoder->row_words = NEW(work, uint32_t, tile_count);
    encoder->row_cycles = NEW(work, int32_t, tile_count);
    form_batches(work, encoder);
    work_spread(work, encoder->batches.count, write_batch, encoder);
}

uint32_t *measure_rows(struct work *work, const struct plan *plan, const struct phase *phase)
{
    uint32_t *words = NEW(work, uint32_t, phase->tile_count);
    struct arena mark = work->scratch;
    struct encoder encoder = {.plan = plan, .phase = phase};
    write_rows(work, &encoder);
    memcpy(words, encoder.row_words, phase->tile_count * sizeof *words);
    arena_rewind(&work->scratch, mark);
    return words;
}

/* R12: the word with its item moved by as much as each iteration's source address is. */
static void fill_patch(const struct phase *phase, const struct transfer *transfer, uint32_t word,
                       uint32_t *values)
{
    uint32_t item_bytes = word & SCTL_PAIRED ? 2 * WORD_BYTES : WORD_BYTES;
    uint32_t first = phase_source_address(phase, transfer, 0) / item_bytes;
    for (uint32_t i = 0; i < phase->iterations; i++)
        values[i] = word + ((phase_source_address(phase, transfer, i) / item_bytes - first) << 3);
}

static void copy_batch(void *argument, size_t index)
{
    const struct encoder *encoder = argument;
    const struct tile_batch *batch = &encoder->batches.items[index];
    const struct phase *phase = encoder->phase;
    struct row_table *table = encoder->table;
    uint32_t base = table->row_starts[batch->first_tile], p = batch->first_patch;
    const struct row_patch *patch = batch->patches, *end = patch + batch->patch_count;
    memcpy(&table->words[base], batch->words, batch->word_count * sizeof *batch->words);
    for (uint32_t tile = batch->first_tile; tile < batch->first_tile + batch->tile_count; tile++) {
        for (; patch < end && base + patch->offset < table->row_starts[tile + 1]; patch++, p++) {
            table->patch_offsets[p] = base + patch->offset - table->row_starts[tile];
            fill_patch(phase, &phase->transfers[patch->transfer], batch->words[patch->offset],
                       &table->patch_values[(size_t)p * phase->iterations]);
        }
        table->patch_starts[tile + 1] = p;
    }
}

static void lay_out_rows(const struct encoder *encoder)
{
    struct row_table *table = encoder->table;
    table->horizon = table->row_starts[0] = table->patch_starts[0] = 0;
    for (uint32_t tile = 0; tile < table->tile_count; tile++) {
        table->row_starts[tile + 1] = table->row_starts[tile] + encoder->row_words[tile];
        table->incoming_bases[tile] = encoder->bases[tile];
        table->tile_cycles[tile] = (uint32_t)encoder->row_cycles[tile];
        table->horizon = max_u32(table->horizon, table->tile_cycles[tile]);
    }
}

static void check_rows(struct work *work, const struct encoder *encoder)
{
    for (uint32_t tile = 0; tile < encoder->phase->tile_count; tile++) {
        if (encoder->row_cycles[tile] < 0) {
            error_set(work->error, ERROR_INPUT, "plan: tile %u's messages do not fit a row", tile);
            work_abandon(work);
        }
    }
}

static void encode(struct work *work, void *argument, size_t index)
{
    (void)index;
    struct encoder *encoder = argument;
    write_rows(work, encoder);
    check_rows(work, encoder);
    uint64_t words = 0, patches = 0;
    for (uint32_t b = 0; b < encoder->batches.count; b++) {
        encoder->batches.items[b].first_patch = (uint32_t)patches;
        words += encoder->batches.items[b].word_count;
        patches += encoder->batches.items[b].patch_count;
    }
    if (words <= UINT32_MAX)
        encoder->table = table_create(encoder->phase->tile_count, encoder->phase->iterations,
                                      (uint32_t)words, (uint32_t)patches);
    if (!encoder->table)
        work_out_of_memory(work);
    lay_out_rows(encoder);
    runner_for_each(work->runner, encoder->batches.count, copy_batch, encoder);
}

struct row_table *plan_encode(const struct plan *plan, const struct phase *phase,
                              const struct runner *runner, struct error *error)
{
    struct encoder encoder = {.plan = plan, .phase = phase};
    work_run(runner, encode, &encoder, NULL, error);
    return encoder.table;
}
