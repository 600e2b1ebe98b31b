/* Tile memory and its elements, the units in which a send and a receive collide (R7). */
#ifndef XSCHED_MACHINE_MEMORY_H
#define XSCHED_MACHINE_MEMORY_H

#include <stdint.h>

enum {
    WORD_BYTES = 4,
    MEMORY_START = 0x4c000,
    MEMORY_WIDE_START = 0x80000, /* elements are 16 KiB below this, and 32 KiB from here up */
    MEMORY_END = 0xe8000,
    MEMORY_WORDS = MEMORY_END / WORD_BYTES, /* every word address is below this */
    MAX_TRANSFER_WORDS = (MEMORY_END - MEMORY_START) / WORD_BYTES,
    NARROW_ELEMENTS = 13,
    ELEMENT_COUNT = 26,
};

/* Elements are numbered from 0. The address must lie in tile memory. */
static inline uint32_t memory_element(uint32_t address)
{
    uint32_t narrow = (address - MEMORY_START) >> 14, wide = (narrow + NARROW_ELEMENTS) / 2;
    return narrow < wide ? narrow : wide; /* they meet at MEMORY_WIDE_START */
}

static inline uint32_t memory_element_start(uint32_t element)
{
    return element < NARROW_ELEMENTS ? MEMORY_START + (element << 14)
                                     : MEMORY_WIDE_START + ((element - NARROW_ELEMENTS) << 15);
}

/* A bit for each element that an access of one word or more touches. */
static inline uint32_t memory_elements(uint32_t address, uint32_t words)
{
    return (2U << memory_element(address + words * WORD_BYTES - 1)) -
           (1U << memory_element(address));
}

#endif
