/* The symbolic memory and the sort that R11 rests on, against the obvious way of doing each. */
#include <stdlib.h>
#include <string.h>

#include "common/base/random.h"
#include "common/base/sort.h"
#include "common/verify/image.h"
#include "common/verify/location.h"
#include "tests/support/suite.h"

enum { TILES = 2, WORDS = 3000, FIRST_ADDRESS = 0x50800 };

static uint32_t location(uint32_t word)
{
    return location_of(word / WORDS, FIRST_ADDRESS + word % WORDS * WORD_BYTES);
}

static void copy(struct image *image, uint32_t from, uint32_t to, uint32_t words)
{
    struct contents *contents = image_read(image, location(from), words);
    ck_assert(contents && image_write(image, location(to), contents));
    free(contents);
}

START_TEST(an_image_follows_random_copies)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        static uint32_t origins[TILES * WORDS];
        for (uint32_t i = 0; i < TILES * WORDS; i++)
            origins[i] = location(i);
        uint64_t random = seed;
        struct image *image = image_create(TILES);
        for (uint32_t i = 0; i < 2 * seed; i++) {
            uint32_t words = 1 + random_below(&random, i % 16 ? 40 : WORDS), ends[2];
            for (size_t end = 0; end < 2; end++)
                ends[end] = WORDS * random_below(&random, TILES) +
                            (random_below(&random, WORDS - words + 1) & (seed % 2 ? ~0U : ~31U));
            copy(image, ends[0], ends[1], words);
            memmove(origins + ends[1], origins + ends[0], words * sizeof *origins);
        }
        uint32_t wrong = 0;
        for (uint32_t i = 0; i < TILES * WORDS; i++)
            wrong += image_origin(image, location(i)) != origins[i];
        ck_assert_uint_eq(wrong, 0);
        image_free(image);
    }
}
END_TEST

START_TEST(images_differ_only_by_their_contents)
{
    struct image *whole = image_create(TILES), *pieces = image_create(TILES);
    uint32_t found = 0;
    copy(whole, 0, WORDS, 2000);
    copy(pieces, 700, WORDS + 700, 1300);
    copy(pieces, 0, WORDS, 699);
    ck_assert(image_find_difference(whole, pieces, &found));
    ck_assert_uint_eq(found, location(WORDS + 699));
    copy(pieces, 699, WORDS + 699, 1);
    copy(pieces, WORDS, 0, 2000); /* back to where they came from */
    ck_assert(!image_find_difference(whole, pieces, &found));
    image_free(whole);
    image_free(pieces);
}
END_TEST

START_TEST(the_sort_is_stable_at_every_size)
{
    static uint64_t items[300], spare[300];
    uint64_t random = 1;
    for (size_t count = 0; count <= 300; count++) {
        unsigned bits = (unsigned[]){18, 25, 32}[count % 3];
        uint64_t sum = 0;
        for (size_t i = 0; i < count; i++) {
            items[i] =
                (random_next(&random) & (count % 2 ? UINT64_MAX : 0x10101)) << (64 - bits) | i;
            sum += random_mix(items[i]);
        }
        sort_by_high_bits(items, spare, count, bits);
        for (size_t i = 0; i < count; i++) {
            ck_assert(i == 0 || items[i - 1] < items[i]);
            sum -= random_mix(items[i]);
        }
        ck_assert_uint_eq(sum, 0);
    }
}
END_TEST

int main(void)
{
    return RUN_TESTS("verify image", an_image_follows_random_copies,
                     images_differ_only_by_their_contents, the_sort_is_stable_at_every_size);
}
