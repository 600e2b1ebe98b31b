#include "common/inspect/disassemble.h"

#include "common/machine/geometry.h"
#include "common/machine/memory.h"

const char *opcode_name(enum opcode opcode)
{
    static const char *const names[] = {
        [OPCODE_INVALID] = "invalid",   [OPCODE_DELAY] = "delay",
        [OPCODE_DELAYPIC] = "delaypic", [OPCODE_DELAYXPIC] = "delayxpic",
        [OPCODE_SEND] = "send",         [OPCODE_SENDOFF] = "sendoff",
        [OPCODE_SENDPIC] = "sendpic",   [OPCODE_SENDPICP] = "sendpicp",
        [OPCODE_RETURN] = "return",
    };
    return names[opcode];
}

static uint32_t item_address(uint32_t item, uint32_t sctl)
{
    return item * WORD_BYTES * (sctl & SCTL_PAIRED ? 2 : 1);
}

static void print_mux(FILE *out, uint32_t tile, uint32_t mux)
{
    uint32_t physical = mux % MUX_PAIRED;
    if (physical == MUX_NEUTRAL)
        fputs(" listen=neutral", out);
    else
        fprintf(out, " listen=%u",
                tile_logical(mux & MUX_PAIRED ? physical ^ (tile_physical(tile) & 2) : physical));
    if (mux & MUX_PAIRED)
        fputs(" paired", out);
}

static void print_operands(FILE *out, uint32_t tile, uint32_t cycle, struct instruction instruction)
{
    if (instruction.item)
        fprintf(out, " address=0x%x", item_address(instruction.item, instruction.sctl));
    if (instruction.sctl)
        fprintf(out, " sctl=%u", instruction.sctl);
    if (instruction.has_mux)
        print_mux(out, tile, instruction.mux);
    if (instruction.has_pic && instruction.pic < PIC_FORMAT)
        fprintf(out, " pointer=0x%x", instruction.pic * WORD_BYTES);
    else if (instruction.has_pic)
        fprintf(out, " format=%u", instruction.pic - PIC_FORMAT);
    if (instruction.control_delay)
        fprintf(out, " at=%u", cycle + instruction.control_delay);
}

/* Patches are nearly always in row order, so each search starts where the last one ended. */
static void print_patch(FILE *out, const struct row_table *table, uint32_t tile, uint32_t offset,
                        uint32_t *cursor)
{
    uint32_t first = table->patch_starts[tile], count = table->patch_starts[tile + 1] - first;
    for (uint32_t tried = 0; tried < count; tried++, *cursor = (*cursor + 1) % count) {
        if (table->patch_offsets[first + *cursor] != offset)
            continue;
        const uint32_t *values =
            table->patch_values + (size_t)(first + *cursor) * table->iterations;
        for (uint32_t i = 0; i < table->iterations; i++)
            fprintf(out, "%s0x%x", i ? "," : " patch=",
                    item_address(decode_item(values[i]), values[i] & SCTL_PAIRED));
        return;
    }
}

void disassemble_row(FILE *out, const struct row_table *table, uint32_t tile)
{
    const uint32_t *words = table->words + table->row_starts[tile];
    uint32_t count = table_row_words(table, tile), patch_cursor = 0;
    for (uint32_t offset = 0, cycle = 0; offset < count;) {
        struct instruction next = instruction_decode(words + offset, count - offset);
        fprintf(out, "%5u  %08x ", offset, words[offset]);
        if (next.size > 1)
            fprintf(out, "%08x", words[offset + 1]);
        fprintf(out, "%*s  %-9s cycles=%u..%u", next.size > 1 ? 0 : 8, "", opcode_name(next.opcode),
                cycle, cycle + next.cycles);
        print_operands(out, tile, cycle, next);
        if (next.item)
            print_patch(out, table, tile, offset, &patch_cursor);
        fputc('\n', out);
        offset += next.size;
        cycle += next.cycles;
    }
}
