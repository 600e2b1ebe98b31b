/* Four 32-bit numbers at once, in the vectors that every CPU has. C's operators work on each. */
#ifndef XSCHED_BASE_QUAD_H
#define XSCHED_BASE_QUAD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { QUAD_WORDS = 4 };

typedef uint32_t quad __attribute__((vector_size(QUAD_WORDS * sizeof(uint32_t))));

/* Both at any alignment. */
static inline quad quad_load(const void *bytes)
{
    quad value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline void quad_store(void *bytes, quad value)
{
    memcpy(bytes, &value, sizeof value);
}

/* All ones where it is so, and 0 elsewhere. */
static inline quad quad_equal(quad a, uint32_t value)
{
    return (quad)(a == value);
}

/* Each even number moves to the next place, and leaves 0. */
static inline quad quad_even_to_odd(quad a)
{
    typedef uint64_t pairs __attribute__((vector_size(sizeof(quad))));
    return (quad)((pairs)a << 32);
}

static inline bool quad_is_zero(quad a)
{
    uint64_t halves[2];
    quad_store(halves, a);
    return !(halves[0] | halves[1]);
}

#endif
