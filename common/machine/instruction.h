/* The words that rows are made of (docs/machine.md). `cycles` is an instruction's length, n. */
#ifndef XSCHED_MACHINE_INSTRUCTION_H
#define XSCHED_MACHINE_INSTRUCTION_H

#include <stdint.h>

#define OP_DELAY 0x40a00000U
#define OP_RETURN 0x43a00000U
#define OP_DELAYPIC 0x60000000U
#define OP_DELAYXPIC 0x64000000U
#define OP_SENDOFF 0x70000000U
#define OP_SENDPIC 0x70100000U
#define OP_SEND 0x78000000U
#define OP_SENDPICP 0xf0000000U

enum {
    MAX_DELAY_CYCLES = 524288,
    MAX_DELAYPIC_CYCLES = 128,
    MAX_DELAYXPIC_CYCLES = 4096,
    MAX_SEND_CYCLES = 64, /* also of sendpic and sendpicp */
    MAX_SENDOFF_CYCLES = 4096,

    SCTL_BOTH = 3,   /* both directions */
    SCTL_PAIRED = 4, /* 8-byte items */

    MUX_NEUTRAL = 0x640,
    MUX_PAIRED = 0x2000,
    PIC_FORMAT = 0x40000, /* plus a format; a smaller value is a pointer */

    SENDPIC_PIC = 0x80000,
    SENDPIC_PAIRED_MUX = 0x40000,
};

static inline uint32_t word_delay(uint32_t cycles)
{
    return OP_DELAY + (cycles - 1);
}

static inline uint32_t word_delaypic(uint32_t cycles, uint32_t pic)
{
    return OP_DELAYPIC + ((cycles - 1) << 19) + pic;
}

static inline uint32_t word_delayxpic(uint32_t cycles, uint32_t mux)
{
    return OP_DELAYXPIC + ((cycles - 1) << 14) + mux;
}

static inline uint32_t word_send(uint32_t cycles, uint32_t item, uint32_t sctl)
{
    return OP_SEND + ((cycles - 1) << 21) + (item << 3) + sctl;
}

static inline uint32_t word_sendoff(uint32_t cycles, uint32_t sctl)
{
    return OP_SENDOFF + ((cycles - 1) % 64 << 21) + ((cycles - 1) / 64 << 14) + sctl;
}

static inline uint32_t word_sendpic_pic(uint32_t cycles, uint32_t pic)
{
    return OP_SENDPIC + ((cycles - 1) << 21) + SENDPIC_PIC + pic;
}

static inline uint32_t word_sendpic_mux(uint32_t cycles, uint32_t mux)
{
    return OP_SENDPIC + ((cycles - 1) << 21) + mux % MUX_PAIRED +
           (mux & MUX_PAIRED ? SENDPIC_PAIRED_MUX : 0);
}

static inline uint32_t word_sendpicp(uint32_t cycles, uint32_t item, uint32_t sctl)
{
    return OP_SENDPICP + ((cycles - 1) << 21) + (item << 3) + sctl;
}

static inline uint32_t word_sendpicp_controls(uint32_t mux, uint32_t pic)
{
    return (mux << 18) + pic;
}

#endif
