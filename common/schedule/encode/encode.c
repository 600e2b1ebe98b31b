/* Joins a plan and a phase's addresses into a row table. */
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/machine/instruction.h"
#include "common/schedule/encode/row.h"
#include "common/schedule/problem/problem.h"

/* Tiles are written in batches of about this many messages, one task to a batch. */
enum { BATCH_MESSAGES = 8192 };

enum { PREFETCH_DISTANCE = 24, MAX_INSERTION = MAX_ROUTE - MIN_ROUTE };

struct tile_batch {
    uint32_t first_tile, tile_count;
    uint32_t *words;
    struct row_patch *patches; /* offsets are into `words` */
    uint32_t word_count, patch_count;
};

struct encoder {
    const struct plan *plan;
    const struct phase *phase;
    const struct site *sites;
    struct row_traffic *timelines;
    struct row_send **next_send;
    struct row_receive **next_receive;
    uint32_t *bases, *row_words; /* by tile */
    int32_t *row_cycles;         /* by tile; negative if the row cannot be written */
    LIST(struct tile_batch) batches;
    struct row_table *table;
};

/* Messages jump about in the phase, so each step of fetching one is begun some way ahead. */
static inline void prefetch_messages(const struct phase *phase, const struct message *next,
                                     const struct message *end)
{
    if (end - next <= 2 * PREFETCH_DISTANCE)
        return;
    __builtin_prefetch(&phase->transfers[next[2 * PREFETCH_DISTANCE].transfer]);
    const struct transfer *transfer = &phase->transfers[next[PREFETCH_DISTANCE].transfer];
    __builtin_prefetch(&phase->source_addresses[transfer->first_source]);
    __builtin_prefetch(&phase->destination_tiles[transfer->first_destination]);
    __builtin_prefetch(&phase->destination_addresses[transfer->first_destination]);
}

static void allocate_timelines(struct work *work, struct encoder *encoder)
{
    const struct plan *plan = encoder->plan;
    const struct phase *phase = encoder->phase;
    struct row_traffic *timelines = encoder->timelines;
    size_t receive_count = 0;
    const struct message *end = plan->messages + plan->message_count;
    for (const struct message *m = plan->messages; m < end; m++) {
        prefetch_messages(phase, m, end);
        struct audience audience = message_audience(plan, phase, m);
        timelines[phase->transfers[m->transfer].source].send_count++;
        for (uint32_t r = 0; r < audience.count; r++)
            timelines[phase->destination_tiles[audience_destination(audience, r)]].receive_count++;
        receive_count += audience.count;
    }
    struct row_send *sends = NEW(work, struct row_send, plan->message_count);
    struct row_receive *receives = NEW(work, struct row_receive, receive_count);
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        timelines[tile].sends = encoder->next_send[tile] = sends;
        timelines[tile].receives = encoder->next_receive[tile] = receives;
        timelines[tile].lag = encoder->sites[tile].lag;
        sends += timelines[tile].send_count;
        receives += timelines[tile].receive_count;
    }
}

/* R2 and R9 */
static uint16_t choose_sctl(const struct encoder *encoder, uint32_t source,
                            struct audience audience, bool paired)
{
    uint32_t tile = encoder->phase->destination_tiles[audience_destination(audience, 0)];
    bool directed = paired ? audience.count == 2 && tile / 2 != source / 2 : audience.count == 1;
    uint32_t sctl =
        directed ? site_direction(encoder->sites[source], encoder->sites[tile]) : SCTL_BOTH;
    return (uint16_t)(sctl + (paired ? SCTL_PAIRED : 0));
}

static void add_receive(struct encoder *encoder, const struct message *message, uint32_t source,
                        uint32_t destination, bool paired)
{
    const struct phase *phase = encoder->phase;
    const struct site *sites = encoder->sites;
    struct receiver receiver = {.tile = phase->destination_tiles[destination]};
    receiver_locate(&receiver, sites, source, paired);
    uint32_t pointer = phase->destination_addresses[destination] / WORD_BYTES + message->offset;
    int mux = sites[source].physical;
    *encoder->next_receive[receiver.tile]++ = (struct row_receive){
        .select = message->start + receiver.route,
        .target = pointer | (uint32_t)receiver.mode << TARGET_MODE_SHIFT,
        .items = (uint16_t)(message->words >> paired),
        .mux = (uint16_t)(paired ? MUX_PAIRED + (mux ^ (sites[receiver.tile].physical & 2)) : mux),
    };
}

/* A lone unicast goes to pointer 0 of its own base, so that more rows are equal and can be shared.
 */
static void use_incoming_base(struct encoder *encoder, uint32_t tile)
{
    if (encoder->timelines[tile].receive_count != 1)
        return;
    struct row_receive *receive = encoder->next_receive[tile] - 1;
    encoder->bases[tile] = receive->target * WORD_BYTES;
    receive->target = 0;
}

static void add_message(struct encoder *encoder, const struct message *message,
                        struct audience audience, bool paired)
{
    const struct phase *phase = encoder->phase;
    const struct transfer *transfer = &phase->transfers[message->transfer];
    uint32_t word = phase->source_addresses[transfer->first_source] / WORD_BYTES + message->offset;
    *encoder->next_send[transfer->source]++ = (struct row_send){
        .start = message->start,
        .item = word >> paired,
        .transfer = message->transfer,
        .items = (uint16_t)(message->words >> paired),
        .sctl = choose_sctl(encoder, transfer->source, audience, paired),
    };
    if (paired)
        encoder->timelines[tile_partner(transfer->source)].lent_until =
            message->start + message->words / 2;
    for (uint32_t r = 0; r < audience.count; r++)
        add_receive(encoder, message, transfer->source, audience_destination(audience, r), paired);
    if (transfer->destination_count == 1 && !paired)
        use_incoming_base(encoder, phase->destination_tiles[audience.first]);
}

__attribute__((flatten)) static void add_messages(struct encoder *encoder)
{
    const struct phase *phase = encoder->phase;
    const struct message *end = encoder->plan->messages + encoder->plan->message_count;
    for (const struct message *message = encoder->plan->messages; message < end; message++) {
        prefetch_messages(phase, message, end);
        uint32_t first = phase->transfers[message->transfer].first_destination;
        struct audience audience = message_audience(encoder->plan, phase, message);
        /* Told that it is the commonest case, the compiler drops the loops and most tests. */
        if (!message->form && audience.count == 1)
            add_message(encoder, message, (struct audience){first, 1, NULL}, false);
        else if (!message->form)
            add_message(encoder, message, (struct audience){first, audience.count, NULL}, false);
        else
            add_message(encoder, message, audience, message->form & MESSAGE_PAIRED);
    }
}

static int compare_receives(const void *left, const void *right)
{
    const struct row_receive *a = left, *b = right;
    return (a->select > b->select) - (a->select < b->select);
}

/* A plan has each tile's sends in the order of time. Routes differ, so its receives only nearly. */
static void order_receives(struct row_receive *end, uint32_t count)
{
    struct row_receive *receives = end - count;
    for (uint32_t i = 1; i < count; i++) {
        struct row_receive receive = receives[i];
        if (receives[i - 1].select <= receive.select)
            continue;
        if (i > MAX_INSERTION && receives[i - MAX_INSERTION].select > receive.select) {
            qsort(receives, count, sizeof *receives, compare_receives);
            return;
        }
        uint32_t place = i;
        for (; place > 0 && receives[place - 1].select > receive.select; place--)
            receives[place] = receives[place - 1];
        receives[place] = receive;
    }
}

static void write_batch(struct work *work, void *argument, size_t index)
{
    struct encoder *encoder = argument;
    struct tile_batch *batch = &encoder->batches.items[index];
    struct row_writer writer = {.work = work, .phase = encoder->phase};
    for (uint32_t tile = batch->first_tile; tile < batch->first_tile + batch->tile_count; tile++)
        order_receives(encoder->next_receive[tile], encoder->timelines[tile].receive_count);
    row_writer_reserve(&writer, &encoder->timelines[batch->first_tile], batch->tile_count);
    for (uint32_t tile = batch->first_tile; tile < batch->first_tile + batch->tile_count; tile++) {
        size_t before = writer.word_count;
        encoder->row_cycles[tile] = row_write(&writer, &encoder->timelines[tile]);
        encoder->row_words[tile] = (uint32_t)(writer.word_count - before);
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
        messages += encoder->timelines[tile].send_count + encoder->timelines[tile].receive_count;
    }
}

static void write_rows(struct work *work, struct encoder *encoder)
{
    uint32_t tile_count = encoder->phase->tile_count;
    encoder->sites = chip_sites(work, tile_count);
    encoder->timelines = ZEROED(work, struct row_traffic, tile_count);
    encoder->next_send = NEW(work, struct row_send *, tile_count);
    encoder->next_receive = NEW(work, struct row_receive *, tile_count);
    encoder->bases = ZEROED(work, uint32_t, tile_count);
    encoder->row_words = NEW(work, uint32_t, tile_count);
    encoder->row_cycles = NEW(work, int32_t, tile_count);
    allocate_timelines(work, encoder);
    work_poll(work);
    add_messages(encoder);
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

static void copy_batch(const struct encoder *encoder, const struct tile_batch *batch)
{
    const struct phase *phase = encoder->phase;
    struct row_table *table = encoder->table;
    uint32_t base = table->row_starts[batch->first_tile];
    const struct row_patch *patch = batch->patches, *end = patch + batch->patch_count;
    memcpy(&table->words[base], batch->words, batch->word_count * sizeof *batch->words);
    for (uint32_t tile = batch->first_tile; tile < batch->first_tile + batch->tile_count; tile++) {
        uint32_t p = table->patch_starts[tile];
        table->row_starts[tile + 1] = table->row_starts[tile] + encoder->row_words[tile];
        for (; patch < end && base + patch->offset < table->row_starts[tile + 1]; patch++, p++) {
            table->patch_offsets[p] = base + patch->offset - table->row_starts[tile];
            fill_patch(phase, &phase->transfers[patch->transfer], batch->words[patch->offset],
                       &table->patch_values[(size_t)p * phase->iterations]);
        }
        table->patch_starts[tile + 1] = p;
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
        words += encoder->batches.items[b].word_count;
        patches += encoder->batches.items[b].patch_count;
    }
    if (words <= UINT32_MAX)
        encoder->table = table_create(encoder->phase->tile_count, encoder->phase->iterations,
                                      (uint32_t)words, (uint32_t)patches);
    if (!encoder->table) {
        error_no_memory(work->error);
        work_abandon(work);
    }
    encoder->table->horizon = encoder->table->row_starts[0] = encoder->table->patch_starts[0] = 0;
    for (uint32_t b = 0; b < encoder->batches.count; b++)
        copy_batch(encoder, &encoder->batches.items[b]);
}

struct row_table *plan_encode(const struct plan *plan, const struct phase *phase,
                              const struct runner *runner, struct error *error)
{
    struct encoder encoder = {.plan = plan, .phase = phase};
    work_run(runner, encode, &encoder, NULL, error);
    return encoder.table;
}
