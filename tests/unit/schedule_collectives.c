/*
 * Every textbook pattern, at several sizes, ends within a stated distance of its lower bound.
 *
 * A distance is a share of the bound, and some latencies besides. In place the bound is weak: it
 * knows that a tile's sends and receives add up, but not what each change between them costs.
 */
#include <string.h>

#include "common/base/random.h"
#include "common/base/util.h"
#include "common/schedule/schedule.h"
#include "common/snapshot/collectives.h"
#include "common/verify/verify.h"
#include "tests/support/suite.h"

enum { LATENCY = 105, TILES = 96, SEED = 1 };

struct distance {
    uint32_t percent, latencies;
};

static const struct limit {
    const char *name;
    struct distance apart, in_place;
} limits[] = {
    {"all-gather", {1, 1}, {15, 4}},
    {"all-to-all", {1, 1}, {40, 2}},
    {"broadcast", {4, 0}, {4, 0}},
    {"gather", {0, 0}, {0, 0}},
    {"scatter", {2, 0}, {2, 0}},
    {"halo", {5, 0}, {1, 2}},
    {"rows-and-columns", {10, 2}, {55, 4}},
    {"experts", {1, 1}, {45, 2}},
};

/* Each size is drawn from one of these ranges. */
static const struct size_range {
    uint32_t least, most;
} groups[] = {{3, 5}, {6, 12}, {13, 24}}, blocks[] = {{4, 16}, {17, 128}, {129, 600}};

static const struct runner one_thread;
static struct error error;

static uint32_t draw(uint64_t *random, struct size_range range)
{
    return range.least + random_below(random, range.most - range.least + 1);
}

static void assert_near_bound(const struct collective_options *options, struct distance distance)
{
    struct phase *phase = collective_generate(options, &error);
    struct shape *shape = phase ? shape_create(phase, &one_thread, &error) : NULL;
    struct schedule_options defaults = {.effort = EFFORT_DEFAULT};
    struct plan *plan = shape ? plan_search(shape, &defaults, &one_thread, &error) : NULL;
    struct row_table *table = plan ? plan_encode(plan, phase, &one_thread, &error) : NULL;
    ck_assert_msg(table && verify_table(phase, table, &one_thread, &error), "%s", error.message);
    uint32_t bound = plan_figures(plan)->lower_bound;
    uint32_t most = bound + bound * distance.percent / 100 + distance.latencies * LATENCY;
    ck_assert_msg(table->horizon >= bound && table->horizon <= most,
                  "%s%s, group %u, %u words: %u cycles, against a bound of %u", options->name,
                  options->in_place ? " in place" : "", options->group, options->words,
                  table->horizon, bound);
    table_release(table);
    plan_free(plan);
    shape_free(shape);
    phase_release(phase);
}

static const struct limit *limit_of(const char *name)
{
    for (const struct limit *limit = limits; limit < limits + COUNT_OF(limits); limit++)
        if (strcmp(limit->name, name) == 0)
            return limit;
    ck_abort_msg("no distance is stated for %s", name);
    return NULL;
}

static void assert_all_near_bound(bool in_place)
{
    uint64_t random = SEED;
    for (const struct collective *collective = collectives; collective->name; collective++) {
        const struct limit *limit = limit_of(collective->name);
        for (size_t size = 0; size < COUNT_OF(groups) * COUNT_OF(blocks); size++) {
            struct collective_options options = {collective->name, TILES, .in_place = in_place};
            options.group = draw(&random, groups[size / COUNT_OF(blocks)]);
            options.words = draw(&random, blocks[size % COUNT_OF(blocks)]);
            options.seed = random_next(&random);
            assert_near_bound(&options, in_place ? limit->in_place : limit->apart);
        }
    }
}

START_TEST(collectives_between_two_buffers_end_near_the_bound)
{
    assert_all_near_bound(false);
}
END_TEST

START_TEST(collectives_in_place_end_near_the_bound)
{
    assert_all_near_bound(true);
}
END_TEST

int main(void)
{
    return RUN_TESTS("collectives", collectives_between_two_buffers_end_near_the_bound,
                     collectives_in_place_end_near_the_bound);
}
