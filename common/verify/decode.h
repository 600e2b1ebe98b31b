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

/* Decodes the first of `available` words, of which there is at least one. */
struct instruction instruction_decode(const uint32_t *words, uint32_t available);

#endif
