/* One number for each word on the chip: its tile, then its address in words. */
#ifndef XSCHED_VERIFY_LOCATION_H
#define XSCHED_VERIFY_LOCATION_H

#include "common/machine/memory.h"

enum { WORD_ADDRESS_BITS = 18 };

static inline uint32_t location_of(uint32_t tile, uint32_t address)
{
    return tile << WORD_ADDRESS_BITS | address / WORD_BYTES;
}

static inline uint32_t location_tile(uint32_t location)
{
    return location >> WORD_ADDRESS_BITS;
}

static inline uint32_t location_address(uint32_t location)
{
    return location % (1U << WORD_ADDRESS_BITS) * WORD_BYTES;
}

#endif
