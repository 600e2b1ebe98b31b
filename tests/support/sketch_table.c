/* The plainest assembler that can write a sketch down. */
#include "tests/support/sketch.h"

#include <check.h>

#include "common/base/util.h"
#include "common/machine/memory.h"

struct assembler {
    const struct sketch_row *row;
    struct row_table *table;
    uint32_t first_word, word_count, patch_count;
    uint32_t cycle;
    uint32_t message_start, message_end;
};

static void emit(struct assembler *assembler, uint32_t word)
{
    assembler->table->words[assembler->word_count++] = word;
}

/* `word` has no item yet. */
static void emit_addressed(struct assembler *assembler, uint32_t word)
{
    const struct sketch_send *send = &assembler->row->sends[assembler->message_start];
    uint32_t item_bytes = send->sctl & SCTL_PAIRED ? 2 * WORD_BYTES : WORD_BYTES;
    uint32_t sent = assembler->cycle - assembler->message_start;
    uint32_t first = word + ((send->address / item_bytes + sent) << 3);
    if (send->second_address) {
        struct row_table *table = assembler->table;
        uint32_t patch = assembler->patch_count++;
        table->patch_offsets[patch] = assembler->word_count - assembler->first_word;
        table->patch_values[2 * patch] = first;
        table->patch_values[2 * patch + 1] =
            word + ((send->second_address / item_bytes + sent) << 3);
    }
    emit(assembler, first);
}

/* The first cycle after `cycle` that has a control, or one past `limit`. */
static uint32_t next_control(const struct sketch_row *row, uint32_t cycle, uint32_t limit)
{
    do
        cycle++;
    while (cycle <= limit && !row->muxes[cycle] && !row->pics[cycle]);
    return cycle;
}

/* Leaves a cycle for one more instruction, if a sendpicp would otherwise be at an odd offset. */
static uint32_t align(const struct assembler *assembler, uint32_t cycles, uint32_t words)
{
    uint32_t control = assembler->cycle + cycles + 1;
    bool misplaced = assembler->row->muxes[control] && assembler->row->pics[control] &&
                     (assembler->word_count - assembler->first_word + words) % 2;
    return misplaced && cycles > 1 ? cycles - 1 : cycles;
}

static uint32_t emit_sending(struct assembler *assembler)
{
    const struct sketch_row *row = assembler->row;
    uint32_t cycle = assembler->cycle, sctl = row->sends[assembler->message_start].sctl;
    uint32_t mux = row->muxes[cycle + 1], pic = row->pics[cycle + 1];
    uint32_t room = next_control(row, cycle + 1, assembler->message_end) - 1 - cycle;
    uint32_t cycles = align(assembler, min_u32(room, MAX_SEND_CYCLES), mux && pic ? 2 : 1);
    if (cycle == assembler->message_start) {
        emit_addressed(assembler, word_send(cycles, 0, sctl));
        return mux || pic ? 0 : cycles;
    }
    if (mux && pic) {
        emit_addressed(assembler, word_sendpicp(cycles, 0, sctl));
        emit(assembler, word_sendpicp_controls(mux - 1, pic - 1));
    } else if (mux || pic) {
        emit(assembler,
             mux ? word_sendpic_mux(cycles, mux - 1) : word_sendpic_pic(cycles, pic - 1));
    } else {
        cycles = align(assembler, min_u32(room, MAX_SENDOFF_CYCLES), 1);
        emit(assembler, word_sendoff(cycles, sctl));
    }
    return cycles;
}

static uint32_t emit_waiting(struct assembler *assembler)
{
    const struct sketch_row *row = assembler->row;
    uint32_t cycle = assembler->cycle, until = cycle + 1;
    while (until < row->cycles && !row->sends[until].items)
        until++;
    uint32_t control = next_control(row, cycle, until), cycles = control - cycle;
    uint32_t mux = control <= until ? row->muxes[control] : 0;
    uint32_t pic = control <= until ? row->pics[control] : 0;
    if (mux && pic && cycles == 1) {
        emit(assembler, word_sendpicp(1, 0, 0));
        emit(assembler, word_sendpicp_controls(mux - 1, pic - 1));
    } else if (mux && !pic && cycles <= MAX_DELAYXPIC_CYCLES) {
        emit(assembler, word_delayxpic(cycles, mux - 1));
    } else if (pic && !mux && cycles <= MAX_DELAYPIC_CYCLES) {
        emit(assembler, word_delaypic(cycles, pic - 1));
    } else {
        cycles = align(assembler, cycles - 1, 1);
        emit(assembler, word_delay(cycles));
    }
    return cycles;
}

static bool assemble_row(struct assembler *assembler)
{
    while (assembler->cycle < assembler->row->cycles) {
        uint32_t items = assembler->row->sends[assembler->cycle].items;
        if (items) {
            assembler->message_start = assembler->cycle;
            assembler->message_end = assembler->cycle + items;
        }
        uint32_t cycles = assembler->cycle < assembler->message_end ? emit_sending(assembler)
                                                                    : emit_waiting(assembler);
        if (!cycles)
            return false;
        assembler->cycle += cycles;
    }
    emit(assembler, OP_RETURN);
    return true;
}

struct row_table *sketch_table(const struct sketch *sketch)
{
    uint32_t tiles = sketch->builder.tile_count;
    struct row_table *table = table_create(tiles, 2, SKETCH_WORDS, SKETCH_WORDS);
    ck_assert_ptr_nonnull(table);
    table->horizon = table->row_starts[0] = table->patch_starts[0] = 0;
    for (uint32_t tile = 0; tile < tiles; tile++) {
        struct assembler assembler = {.row = &sketch->rows[tile],
                                      .table = table,
                                      .first_word = table->row_starts[tile],
                                      .word_count = table->row_starts[tile],
                                      .patch_count = table->patch_starts[tile]};
        if (!assemble_row(&assembler)) {
            table_release(table);
            return NULL;
        }
        table->row_starts[tile + 1] = assembler.word_count;
        table->patch_starts[tile + 1] = assembler.patch_count;
        table->tile_cycles[tile] = assembler.cycle;
        table->incoming_bases[tile] = 0;
        table->horizon = max_u32(table->horizon, assembler.cycle);
    }
    return table;
}
