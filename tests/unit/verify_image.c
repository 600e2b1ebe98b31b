/* The symbolic memory and the sort that R11 rests on, against the obvious way of doing each. */
#include <stdlib.h>
#include <string.h>

#include "common/base/random.h"
#include "common/base/sort.h"
#include "common/base/util.h"
#include "common/verify/image.h"
#include "common/verify/location.h"
#include "tests/support/suite.h"

enum { TILES = 2, WORDS = 3000, FIRST_ADDRESS = 0x51800, ITERATIONS = 3 };

static uint32_t location(uint32_t word)
{
    return location_of(word / WORDS, FIRST_ADDRESS + word % WORDS * WORD_BYTES);
}

struct moving_copy {
    uint32_t from[ITERATIONS], count, to, words;
};

/* An image, beside an array for each iteration. */
struct modelled_image {
    struct image *image;
    uint32_t origins[ITERATIONS][TILES * WORDS];
};

static void apply(struct values *values, struct modelled_image *model, struct moving_copy copy)
{
    struct value choices[ITERATIONS];
    for (uint32_t i = 0; i < copy.count; i++)
        choices[i] = image_read(model->image, location(copy.from[i]), copy.words);
    image_write(model->image, location(copy.to), copy.words,
                values_choose(values, choices, copy.count));
    for (uint32_t i = 0; i < ITERATIONS; i++)
        memmove(&model->origins[i][copy.to],
                &model->origins[i][copy.from[min_u32(i, copy.count - 1)]],
                copy.words * sizeof(uint32_t));
}

/* Cut in two, which is another way to the same result if the ranges are on different tiles. */
static void apply_in_pieces(struct values *values, struct modelled_image *model,
                            struct moving_copy copy, uint32_t cut)
{
    struct moving_copy rest = copy;
    rest.words -= cut;
    rest.to += cut;
    for (uint32_t i = 0; i < copy.count; i++)
        rest.from[i] += cut;
    apply(values, model, rest);
    copy.words = cut;
    if (cut)
        apply(values, model, copy);
}

static struct moving_copy random_copy(uint64_t *random, uint32_t mask)
{
    struct moving_copy copy = {
        .words = 1 + random_below(random, random_below(random, 4) ? 40 : WORDS),
        .count = random_below(random, 4) ? 1 : 1 + random_below(random, ITERATIONS),
    };
    uint32_t tile = random_below(random, TILES), places = WORDS - copy.words + 1;
    for (uint32_t i = 0; i < copy.count; i++)
        copy.from[i] = WORDS * tile + (random_below(random, places) & mask);
    copy.to = WORDS * (1 - tile) + (random_below(random, places) & mask);
    return copy;
}

static uint32_t differing_rounds;

static void compare_random_copies(struct work *work, void *argument, size_t index)
{
    (void)index;
    uint64_t seed = *(uint64_t *)argument, random = seed;
    struct values *values = values_create(work, ITERATIONS);
    struct modelled_image *models = NEW(work, struct modelled_image, 2);
    for (size_t m = 0; m < 2; m++) {
        models[m].image = image_create(work, values, TILES);
        for (uint32_t i = 0; i < ITERATIONS * TILES * WORDS; i++)
            models[m].origins[i / (TILES * WORDS)][i % (TILES * WORDS)] =
                location(i % (TILES * WORDS));
    }
    uint32_t copies = 1 + (uint32_t)seed / 2, spoilt = random_below(&random, 2 * copies);
    for (uint32_t i = 0; i < copies; i++) {
        struct moving_copy copy = random_copy(&random, seed % 2 ? ~0U : ~31U);
        apply(values, &models[0], copy);
        if (i == spoilt)
            copy.from[copy.count - 1] -= copy.from[copy.count - 1] % WORDS > 0;
        apply_in_pieces(values, &models[1], copy, random_below(&random, copy.words));
    }
    struct value_difference found;
    bool differ = image_find_difference(models[0].image, models[1].image, &found);
    ck_assert_int_eq(differ,
                     memcmp(models[0].origins, models[1].origins, sizeof models->origins) != 0);
    differing_rounds += differ;
    for (size_t m = 0; differ && m < 2; m++) {
        uint32_t tile = location_tile(found.offset),
                 word = tile * WORDS + found.offset - location(tile * WORDS);
        ck_assert_uint_eq(models[m].origins[found.iteration][word], found.origins[m]);
        ck_assert_uint_ne(found.origins[0], found.origins[1]);
    }
}

START_TEST(images_differ_exactly_when_some_word_does_in_some_iteration)
{
    struct error error;
    for (uint64_t seed = 0; seed < 400; seed++)
        ck_assert(work_run(&(struct runner){0}, compare_random_copies, &seed, NULL, &error));
    ck_assert(differing_rounds > 40 && differing_rounds < 300);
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
    return RUN_TESTS("verify image", images_differ_exactly_when_some_word_does_in_some_iteration,
                     the_sort_is_stable_at_every_size);
}
