#include "common/base/sort.h"

#include <string.h>

#include "common/base/util.h"

enum { MAX_INSERTION_SORT = 24, MAX_DIGIT_BITS = 11 };

/* The bits of the key that are not the same in every item; 0 if they are in order already. */
static uint64_t bits_to_sort(const uint64_t *items, size_t count, uint64_t key_mask)
{
    size_t sorted = 1;
    while (sorted < count && (items[sorted - 1] & key_mask) <= (items[sorted] & key_mask))
        sorted++;
    uint64_t varying = 0;
    for (size_t i = 1; sorted < count && i < count; i++)
        varying |= items[i] ^ items[0];
    return varying & key_mask;
}

static void insertion_sort(uint64_t *items, size_t count, unsigned shift)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t item = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1] >> shift > item >> shift; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, unsigned shift,
                          size_t digits)
{
    uint32_t places[1 << MAX_DIGIT_BITS];
    memset(places, 0, digits * sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[from[i] >> shift & (digits - 1)]++;
    uint32_t total = 0;
    for (size_t digit = 0; digit < digits; digit++) {
        uint32_t size = places[digit];
        places[digit] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++)
        to[places[from[i] >> shift & (digits - 1)]++] = from[i];
}

/* A radix sort. Buffers are aligned and near each other, so few bits of their addresses vary. */
void sort_by_high_bits(uint64_t *items, uint64_t *spare, size_t count, unsigned bits)
{
    if (count <= MAX_INSERTION_SORT) {
        insertion_sort(items, count, 64 - bits);
        return;
    }
    uint64_t varying = bits_to_sort(items, count, UINT64_MAX << (64 - bits));
    uint32_t digit_bits = min_u32(65 - (uint32_t)__builtin_clzll(count), MAX_DIGIT_BITS);
    uint64_t *from = items, *to = spare;
    while (varying) {
        uint32_t shift = (uint32_t)__builtin_ctzll(varying);
        uint64_t digit = varying >> shift & ((1U << digit_bits) - 1);
        sort_by_digit(from, to, count, shift, (size_t)2 << (63 - __builtin_clzll(digit)));
        varying ^= digit << shift;
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}
