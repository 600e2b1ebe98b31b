#include "common/verify/sort.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_INSERTION_SORT = 24, MAX_NARROW_SORT = 300, NARROW_DIGIT_BITS = 6, WIDE_DIGIT_BITS = 9 };

static bool is_sorted(const uint64_t *items, size_t count, unsigned shift)
{
    for (size_t i = 1; i < count; i++)
        if (items[i] >> shift < items[i - 1] >> shift)
            return false;
    return true;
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
    uint32_t places[1 << WIDE_DIGIT_BITS];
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

void sort_by_high_bits(uint64_t *items, uint64_t *spare, size_t count, unsigned bits)
{
    unsigned shift = 64 - bits;
    if (count <= MAX_INSERTION_SORT) {
        insertion_sort(items, count, shift);
        return;
    }
    if (is_sorted(items, count, shift))
        return;
    uint64_t *from = items, *to = spare;
    unsigned digit_bits = count <= MAX_NARROW_SORT ? NARROW_DIGIT_BITS : WIDE_DIGIT_BITS;
    for (; shift < 64; shift += digit_bits) {
        sort_by_digit(from, to, count, shift, (size_t)1 << digit_bits);
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}
