/*
 * Reads one row's words.
 *
 * An instruction's controls fall after its first cycle and no later than its end. So controls of
 * different instructions never share a cycle, and none can fall on S + 1: of R5 and R6, only a
 * control on S and the contents of a sendpicp are left to check.
 *
 * A patch may change nothing but an address. Every iteration then has the same timing, and only
 * what depends on source addresses has to be checked more than once.
 */
#include "common/verify/row.h"

#include <stdlib.h>

#include "common/base/sort.h"
#include "common/base/util.h"
#include "common/verify/fault.h"

enum { ITEM_MASK = 0x3ffff << 3 };

struct reader {
    struct row *row;
    struct error *error;
    const uint32_t *words;
    uint32_t word_count, offset, cycle;
    uint32_t control_cycle; /* of the latest control */
    struct send *message;   /* the one that the last instruction sent part of, if it did */
    const uint64_t *patch, *patches_end; /* word offset, then patch number; the next is first */
};

#define READ_FAULT(reader, rule, ...) \
    FAULT((reader)->error, rule, (reader)->row->tile, (reader)->cycle, __VA_ARGS__)

static bool check_patch(const struct reader *reader, uint32_t patch)
{
    const struct row_table *table = reader->row->table;
    const uint32_t *values = table->patch_values + (size_t)patch * table->iterations;
    uint32_t word = reader->words[reader->offset];
    if (values[0] != word)
        return READ_FAULT(reader, "R12", "the patch of word %u starts with 0x%08x, not 0x%08x",
                          reader->offset, values[0], word);
    for (uint32_t i = 1; i < table->iterations; i++)
        if ((values[i] ^ word) & ~(uint32_t)ITEM_MASK)
            return READ_FAULT(reader, "R12",
                              "the patch of word %u changes more than its address in iteration %u",
                              reader->offset, i);
    return true;
}

/* A patch that no instruction takes stays at the head of the list, and is reported at the end. */
static bool take_patch(struct reader *reader, uint32_t *patch)
{
    *patch = NO_PATCH;
    if (reader->patch == reader->patches_end || *reader->patch >> 32 != reader->offset)
        return true;
    *patch = (uint32_t)*reader->patch++;
    return check_patch(reader, *patch);
}

static bool start_message(struct reader *reader, struct instruction instruction)
{
    if (!(instruction.sctl & SCTL_BOTH))
        return READ_FAULT(reader, "R2", "sctl %u has no direction", instruction.sctl);
    if (reader->control_cycle == reader->cycle)
        return READ_FAULT(reader, "R5", "a control falls on the first cycle of a message");
    struct tile_timeline *timeline = reader->row->timeline;
    struct send *send = reader->message = &timeline->sends[timeline->send_count++];
    send->start = reader->cycle;
    send->items = (uint16_t)instruction.cycles;
    send->sctl = (uint8_t)instruction.sctl;
    send->address = instruction.item * send_item_bytes(send);
    reader->row->sends_paired |= send_paired(send);
    atomic_init(&send->listeners, 0);
    return take_patch(reader, &send->patch);
}

/* A sendpicp names an address again, which must be the one that its message has reached. */
static bool check_resumed_address(struct reader *reader, uint32_t item)
{
    const struct row_table *table = reader->row->table;
    const struct send *message = reader->message;
    uint32_t item_bytes = send_item_bytes(message);
    struct send rest = {.address = item * item_bytes, .sctl = message->sctl};
    if (!take_patch(reader, &rest.patch))
        return false;
    uint32_t iterations = send_iterations(table, rest.patch == NO_PATCH ? message : &rest);
    for (uint32_t i = 0; i < iterations; i++) {
        uint32_t reached = send_address(table, message, i) + message->items * item_bytes;
        if (send_address(table, &rest, i) != reached)
            return READ_FAULT(reader, i ? "R12" : "R2",
                              "a sendpicp sends from 0x%x in iteration %u, but its message has "
                              "reached 0x%x",
                              send_address(table, &rest, i), i, reached);
    }
    return true;
}

static bool extend_message(struct reader *reader, struct instruction instruction)
{
    struct send *message = reader->message;
    if (!message)
        return READ_FAULT(reader, "R2", "word %u sends more of a message, but none is under way",
                          reader->offset);
    if (instruction.opcode != OPCODE_SENDPIC && instruction.sctl != message->sctl)
        return READ_FAULT(reader, "R2", "sctl changes from %u to %u within a message",
                          message->sctl, instruction.sctl);
    if (instruction.opcode == OPCODE_SENDPICP && !check_resumed_address(reader, instruction.item))
        return false;
    if (message->items + instruction.cycles > MAX_ITEMS)
        return READ_FAULT(reader, "R2", "a message has more than %d items", MAX_ITEMS);
    message->items = (uint16_t)(message->items + instruction.cycles);
    return true;
}

static bool read_sending(struct reader *reader, struct instruction instruction)
{
    if (instruction.opcode == OPCODE_SEND)
        return start_message(reader, instruction);
    if (instruction.opcode == OPCODE_SENDOFF || instruction.opcode == OPCODE_SENDPIC ||
        instruction.sctl || instruction.item)
        return extend_message(reader, instruction);
    reader->message = NULL;
    return true;
}

static void add_control(struct controls *controls, uint32_t cycle, uint32_t value, bool shared)
{
    controls->list[controls->count++] =
        (struct control){.cycle = cycle, .value = value, .shared = shared};
}

static bool read_controls(struct reader *reader, struct instruction instruction)
{
    struct row *row = reader->row;
    uint32_t cycle = reader->control_cycle = reader->cycle + instruction.control_delay;
    bool shared = instruction.opcode == OPCODE_SENDPICP;
    if (shared && reader->offset % 2)
        return READ_FAULT(reader, "R1", "a sendpicp sits at odd word offset %u", reader->offset);
    if (shared && instruction.mux & MUX_PAIRED)
        return FAULT(reader->error, "R6", row->tile, cycle,
                     "a paired mux control shares its cycle with a pointer");
    if (instruction.has_mux)
        add_control(&row->muxes, cycle, instruction.mux, shared);
    if (instruction.has_pic)
        add_control(instruction.pic < PIC_FORMAT ? &row->pointers : &row->formats, cycle,
                    instruction.pic % PIC_FORMAT, shared);
    return true;
}

static bool read_return(const struct reader *reader)
{
    if (reader->offset + 1 != reader->word_count)
        return READ_FAULT(reader, "R1", "words follow the return at word %u", reader->offset);
    if (reader->patch != reader->patches_end)
        return READ_FAULT(reader, "R12",
                          "word %u is patched twice, or is not a send or a sending sendpicp",
                          (uint32_t)(*reader->patch >> 32));
    reader->row->cycles = reader->cycle;
    return true;
}

static bool read_instructions(struct reader *reader)
{
    while (reader->offset < reader->word_count) {
        const uint32_t *word = reader->words + reader->offset;
        struct instruction next = instruction_decode(word, reader->word_count - reader->offset);
        if (next.opcode == OPCODE_RETURN)
            return read_return(reader);
        if (next.opcode == OPCODE_INVALID)
            return READ_FAULT(reader, "R1", "word %u, 0x%08x, is not an instruction",
                              reader->offset, *word);
        if ((next.control_delay && !read_controls(reader, next)) || !read_sending(reader, next))
            return false;
        reader->offset += next.size;
        reader->cycle += next.cycles;
        if (reader->cycle > MAX_HORIZON)
            return READ_FAULT(reader, "table", "the row lasts more than 2^30 cycles");
    }
    return READ_FAULT(reader, "R1", "the row does not end with a return");
}

static bool check_send_addresses(const struct row *row, struct error *error)
{
    for (uint32_t index = 0; index < row->timeline->send_count; index++) {
        const struct send *send = &row->timeline->sends[index];
        for (uint32_t i = 0; i < send_iterations(row->table, send); i++) {
            uint32_t address = send_address(row->table, send, i);
            if (!memory_holds(address, send_words(send)))
                return FAULT(error, "R1", row->tile, send->start,
                             "a send of %u words from 0x%x leaves tile memory in iteration %u",
                             send_words(send), address, i);
            row->timeline->read_elements |= memory_elements(address, send_words(send));
        }
    }
    return true;
}

/* The second word of a sendpicp may be counted too, which only costs room. */
static bool allocate_sends(const struct reader *reader)
{
    size_t count = 0;
    for (uint32_t i = 0; i < reader->word_count; i++)
        count += reader->words[i] >> 27 == OP_SEND >> 27;
    return !count || timeline_allocate_sends(reader->row->timeline, count, 0);
}

/* Another tool may list its patches in any order. */
static uint64_t *sorted_patches(const struct row_table *table, uint32_t first, uint32_t count)
{
    uint64_t *patches = malloc(2 * sizeof *patches * count);
    if (!patches)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        patches[i] = (uint64_t)table->patch_offsets[first + i] << 32 | (first + i);
    sort_by_high_bits(patches, patches + count, count, 32);
    return patches;
}

bool row_read(struct row *row, struct error *error)
{
    const struct row_table *table = row->table;
    struct reader reader = {
        .row = row,
        .error = error,
        .words = table->words + table->row_starts[row->tile],
        .word_count = table_row_words(table, row->tile),
        .control_cycle = UINT32_MAX,
    };
    if (!allocate_sends(&reader))
        return error_no_memory(error);
    uint32_t first_patch = table->patch_starts[row->tile];
    uint32_t patch_count = table->patch_starts[row->tile + 1] - first_patch;
    uint64_t *patches = NULL;
    if (patch_count) {
        reader.patch = patches = sorted_patches(table, first_patch, patch_count);
        if (!patches)
            return error_no_memory(error);
        reader.patches_end = patches + patch_count;
    }
    bool read = read_instructions(&reader);
    free(patches);
    timeline_index_sends(row->timeline);
    return read && check_send_addresses(row, error);
}
