/*
 * Eight 32-bit numbers at once, for VECTOR_CODE. C's operators work on them, lane by lane. A choice
 * of lanes has all ones in those that are chosen, and 0 in the others.
 */
#ifndef XSCHED_BASE_LANES_H
#define XSCHED_BASE_LANES_H

#include "common/base/cpu.h"

#ifdef CPU_HAS_VECTOR_CODE

#include <immintrin.h>
#include <stdint.h>

enum { LANES = 8, ALL_LANES = 0xff };

typedef uint32_t lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));
typedef uint32_t lane_mask; /* a choice, as a bit for each lane */

/* By mask: the numbers of its lanes, a byte each. */
extern const uint64_t lanes_of_mask[ALL_LANES + 1] __attribute__((visibility("hidden")));

#define LANES_INLINE VECTOR_CODE __attribute__((always_inline)) static inline

LANES_INLINE lanes lanes_all(uint32_t value)
{
    return (lanes){0} + value;
}

LANES_INLINE lanes lanes_equal(lanes a, uint32_t value)
{
    return (lanes)(a == value);
}

/* Both are below 2^31. */
LANES_INLINE lanes lanes_above(lanes a, uint32_t value)
{
    return (lanes)_mm256_cmpgt_epi32((__m256i)a, (__m256i)lanes_all(value));
}

/* The lanes that hold items, when so many are left. */
LANES_INLINE lanes lanes_first(uint32_t count)
{
    const lanes numbers = {1, 2, 3, 4, 5, 6, 7, 8};
    return ~lanes_above(numbers, count < LANES ? count : LANES);
}

/* Other lanes are 0, and their memory is not touched. */
LANES_INLINE lanes lanes_load_only(const uint32_t *items, lanes choice)
{
    return (lanes)_mm256_maskload_epi32((const int *)items, (__m256i)choice);
}

LANES_INLINE lanes lanes_choose(lanes choice, lanes chosen, lanes otherwise)
{
    return (lanes)_mm256_blendv_ps((__m256)otherwise, (__m256)chosen, (__m256)choice);
}

LANES_INLINE lane_mask lanes_mask(lanes choice)
{
    return (lane_mask)_mm256_movemask_ps((__m256)choice);
}

LANES_INLINE uint32_t lanes_count(lane_mask mask)
{
    return (uint32_t)__builtin_popcount(mask);
}

/* Stores the chosen lanes side by side. There must be room for all LANES. */
LANES_INLINE void lanes_append(uint32_t *items, lane_mask mask, lanes a)
{
    typedef lanes unaligned __attribute__((aligned(sizeof(uint32_t))));
    __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)lanes_of_mask[mask]));
    *(unaligned *)items = (lanes)_mm256_permutevar8x32_epi32((__m256i)a, order);
}

/* Each lane changes places with the other of its even and odd pair. */
LANES_INLINE lanes lanes_swap_pairs(lanes a)
{
    return (lanes)_mm256_shuffle_epi32((__m256i)a, _MM_SHUFFLE(2, 3, 0, 1));
}

/* Each even lane moves to the next, and leaves 0. */
LANES_INLINE lanes lanes_even_to_odd(lanes a)
{
    return (lanes)_mm256_slli_epi64((__m256i)a, 32);
}

/* Each lane plus all before it. */
LANES_INLINE lanes lanes_running_sum(lanes a)
{
    a += (lanes)_mm256_slli_si256((__m256i)a, 4);
    a += (lanes)_mm256_slli_si256((__m256i)a, 8);
    __m256i halves = _mm256_shuffle_epi32((__m256i)a, _MM_SHUFFLE(3, 3, 3, 3));
    return a + (lanes)_mm256_permute2x128_si256(halves, halves, 0x08);
}

LANES_INLINE uint32_t lanes_or(lanes a)
{
    return a[0] | a[1] | a[2] | a[3] | a[4] | a[5] | a[6] | a[7];
}

/* Stores LANES records of four words, each made of one lane of a, b, c and d. */
LANES_INLINE void lanes_store_records(void *records, lanes a, lanes b, lanes c, lanes d)
{
    __m256i ab_low = _mm256_unpacklo_epi32((__m256i)a, (__m256i)b);
    __m256i ab_high = _mm256_unpackhi_epi32((__m256i)a, (__m256i)b);
    __m256i cd_low = _mm256_unpacklo_epi32((__m256i)c, (__m256i)d);
    __m256i cd_high = _mm256_unpackhi_epi32((__m256i)c, (__m256i)d);
    __m128i *out = records;
    _mm256_storeu2_m128i(out + 4, out, _mm256_unpacklo_epi64(ab_low, cd_low));
    _mm256_storeu2_m128i(out + 5, out + 1, _mm256_unpackhi_epi64(ab_low, cd_low));
    _mm256_storeu2_m128i(out + 6, out + 2, _mm256_unpacklo_epi64(ab_high, cd_high));
    _mm256_storeu2_m128i(out + 7, out + 3, _mm256_unpackhi_epi64(ab_high, cd_high));
}

#endif
#endif
