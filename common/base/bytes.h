/* 32-bit words in stored forms: little-endian, at any alignment. */
#ifndef XSCHED_BASE_BYTES_H
#define XSCHED_BASE_BYTES_H

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored forms and hashes assume it");

static inline uint32_t load_u32(const void *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t load_u64(const void *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* Both return the byte after the last word. */
static inline void *store_words(void *bytes, const uint32_t *words, size_t count)
{
    return mempcpy(bytes, words, count * sizeof *words);
}

static inline const void *load_words(const void *bytes, uint32_t *words, size_t count)
{
    memcpy(words, bytes, count * sizeof *words);
    return (const char *)bytes + count * sizeof *words;
}

#endif
