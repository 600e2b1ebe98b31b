/* Ranges of a bitmap. */
#ifndef XSCHED_BASE_BITS_H
#define XSCHED_BASE_BITS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether any bit from `start` up to `end` was set. If `fill` is all ones, they now are. */
static inline bool bits_touch(uint64_t *bits, uint32_t start, uint32_t end, uint64_t fill)
{
    uint64_t mask = UINT64_MAX << start % 64, found = 0;
    uint32_t i = start / 64;
    for (; i < end / 64; i++, mask = UINT64_MAX) {
        found |= bits[i] & mask;
        bits[i] |= mask & fill;
    }
    mask &= ~(UINT64_MAX << end % 64);
    found |= bits[i] & mask;
    bits[i] |= mask & fill;
    return found;
}

#endif
