/* xxHash, and one hash of several arrays. Include this in place of xxhash.h. */
#ifndef XSCHED_BASE_HASH_PARTS_H
#define XSCHED_BASE_HASH_PARTS_H

#include <stddef.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h> /* the same calls then use the widest vectors that the CPU has */
#endif

#include "common/base/hash.h"

static inline struct hash hash_part(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct hash){hash.low64, hash.high64};
}

/* Hashing the parts' hashes keeps their borders apart, and needs no streaming state. */
#define HASH_OF_PARTS(parts) hash_part(parts, sizeof(parts))

#endif
