/* Small arithmetic that every pass needs. */
#ifndef XSCHED_BASE_UTIL_H
#define XSCHED_BASE_UTIL_H

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For the steps of a hot loop, and for a function that only prefetches, which GCC would delete. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

/* Begins to fetch at least one byte into the cache. */
ALWAYS_INLINE void prefetch_bytes(const void *start, size_t size)
{
    enum { CACHE_LINE = 64 };
    for (size_t offset = 0; offset < size - 1; offset += CACHE_LINE)
        __builtin_prefetch((const char *)start + offset);
    __builtin_prefetch((const char *)start + size - 1);
}

static inline int32_t min_i32(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

static inline int32_t max_i32(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static inline uint32_t min_u32(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static inline uint32_t max_u32(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
