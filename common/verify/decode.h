/* Turns a row's words back into instructions: the inverse of machine/instruction.h. */
#ifndef XSCHED_VERIFY_DECODE_H
#define XSCHED_VERIFY_DECODE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/machine/instruction.h"

enum opcode {
    OPCODE_INVALID,
    OPCODE_DELAY,
    OPCODE_DELAYPIC,
    OPCODE_DELAYXPIC,
    OPCODE_SEND,
    OPCODE_SENDOFF,
    OPCODE_SENDPIC,
    OPCODE_SENDPICP,
    OPCODE_RETURN,
};

/* A field that an instruction does not have is 0. */
struct instruction {
    enum opcode opcode;
    uint32_t size; /* in words */
    uint32_t cycles;
    uint32_t item, sctl;
    bool has_mux, has_pic;
    uint32_t mux, pic;
    uint32_t control_delay; /* from the instruction's start to its controls */
};

/* The `item` of a send or a sendpicp. */
static inline uint32_t decode_item(uint32_t word)
{
    return word >> 3 & 0x3ffff;
}

static inline void decode_sendpic(uint32_t word, struct instruction *out)
{
    out->control_delay = 1;
    if (word & SENDPIC_PIC) {
        out->opcode = OPCODE_SENDPIC;
        out->has_pic = true;
        out->pic = word & 0x7ffff;
    } else if (!(word & 0x3e000)) {
        out->opcode = OPCODE_SENDPIC;
        out->has_mux = true;
        out->mux = word % MUX_PAIRED + (word & SENDPIC_PAIRED_MUX ? MUX_PAIRED : 0);
    }
}

static inline void decode_sendpicp(const uint32_t *words, struct instruction *out)
{
    out->opcode = OPCODE_SENDPICP;
    out->size = 2;
    out->item = decode_item(words[0]);
    out->sctl = words[0] & 7;
    out->has_mux = out->has_pic = true;
    out->mux = words[1] >> 18;
    out->pic = words[1] & 0x3ffff;
    out->control_delay = 1;
}

/* Decodes the first of `available` words, of which there is at least one. */
static inline struct instruction instruction_decode(const uint32_t *words, uint32_t available)
{
    uint32_t word = words[0];
    struct instruction out = {.size = 1, .cycles = (word >> 21 & 63) + 1};
    if ((word & 0xfc000000) == OP_DELAYXPIC) {
        out.opcode = OPCODE_DELAYXPIC;
        out.cycles = out.control_delay = (word >> 14 & 0xfff) + 1;
        out.has_mux = true;
        out.mux = word & 0x3fff;
    } else if ((word & 0xfc000000) == OP_DELAYPIC) {
        out.opcode = OPCODE_DELAYPIC;
        out.cycles = out.control_delay = (word >> 19 & 0x7f) + 1;
        out.has_pic = true;
        out.pic = word & 0x7ffff;
    } else if ((word & 0xf8000000) == OP_SEND) {
        out.opcode = OPCODE_SEND;
        out.item = decode_item(word);
        out.sctl = word & 7;
    } else if ((word & 0xf8100000) == OP_SENDPIC) {
        decode_sendpic(word, &out);
    } else if ((word & 0xf8103ff8) == OP_SENDOFF) {
        out.opcode = OPCODE_SENDOFF;
        out.cycles += 64 * (word >> 14 & 63);
        out.sctl = word & 7;
    } else if ((word & 0xf8000000) == OP_SENDPICP && available > 1) {
        decode_sendpicp(words, &out);
    } else if ((word & 0xfff80000) == OP_DELAY) {
        out.opcode = OPCODE_DELAY;
        out.cycles = (word & 0x7ffff) + 1;
    } else if (word == OP_RETURN) {
        out.opcode = OPCODE_RETURN;
        out.cycles = 0;
    }
    return out;
}

#endif
