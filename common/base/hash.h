/* An XXH3-128 value: the name of a file, a phase, a shape or a row table. */
#ifndef XSCHED_BASE_HASH_H
#define XSCHED_BASE_HASH_H

#include <stdbool.h>
#include <stdint.h>

struct hash {
    uint64_t low, high;
};

static inline bool hash_equal(struct hash a, struct hash b)
{
    return a.low == b.low && a.high == b.high;
}

#endif
