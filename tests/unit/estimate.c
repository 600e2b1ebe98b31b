/* The cost call against the scheduler that it stands in for. */
#include "common/estimate/estimate.h"

#include <stdlib.h>

#include "common/estimate/sample.h"
#include "common/snapshot/collectives.h"
#include "common/snapshot/order.h"
#include "tests/support/phases.h"
#include "tests/support/random_phase.h"
#include "tests/support/suite.h"

static const struct runner one_thread;
static struct error error;

/* Takes the phase, and gives its real horizon. */
static uint32_t expect_near(struct phase *listed, struct schedule_options options)
{
    struct phase *phase = phase_canonical_order(listed, NULL, &error);
    struct shape *shape = shape_create(phase, &one_thread, &error);
    struct plan_cost real, cost;
    uint32_t bound;
    ck_assert(plan_estimate(shape, &options, &one_thread, &real, &error));
    ck_assert(estimate_cost(shape, &options, &one_thread, &cost, &error));
    ck_assert(estimate_lower_bound(shape, &options, &one_thread, &bound, &error));
    ck_assert_int_le(abs((int)cost.horizon - (int)real.horizon), max_u32(20, real.horizon / 50));
    ck_assert_uint_le(cost.lower_bound, real.lower_bound);
    ck_assert_uint_eq(bound, real.lower_bound);
    shape_free(shape);
    phase_release(phase);
    phase_release(listed);
    return real.horizon;
}

START_TEST(collectives_cost_about_what_they_take)
{
    for (const struct collective *collective = collectives; collective->name; collective++) {
        for (int variant = 0; variant < 4; variant++) {
            struct collective_options given = {
                .name = collective->name, .tile_count = 96, .group = 8, .in_place = variant & 1};
            struct schedule_options options = {.effort = EFFORT_DEFAULT,
                                               .select_widths = variant & 2};
            expect_near(collective_generate(&given, &error), options);
        }
    }
}

START_TEST(so_do_models_and_random_phases)
{
    struct phase_list list =
        generated_phases((struct workload_options){.name = "mlp", .tile_count = 184});
    for (size_t i = 0; i < list.count; i++)
        for (enum effort effort = EFFORT_FAST; effort <= EFFORT_DEFAULT; effort++)
            expect_near(phase_retain(list.items[i].phase),
                        (struct schedule_options){.effort = effort});
    phase_list_clear(&list);
    for (uint64_t seed = 0; seed < 200; seed++)
        expect_near(random_phase(seed),
                    (struct schedule_options){.effort = EFFORT_DEFAULT, .select_widths = seed % 2});
}

enum oddity { NO_ODDITY, HALF_DUPLEX, DEPENDENT };

/* Pairs of tiles swap 1000 words. One pair may be slower, though its loads are the same. */
static struct phase *swaps(enum oddity oddity)
{
    static const uint32_t written[] = {
        [NO_ODDITY] = 0x80000, [HALF_DUPLEX] = 0x51000, [DEPENDENT] = 0x50000};
    struct phase_builder builder = {.tile_count = 512};
    for (uint32_t tile = 0; tile < builder.tile_count; tile++) {
        uint32_t address = written[tile / 2 == 100 ? oddity : NO_ODDITY];
        add_unicast(&builder, tile, 0x50000, tile ^ 1, address, 1000);
    }
    return finished_phase(&builder);
}

START_TEST(one_slow_component_among_many_is_not_missed)
{
    struct schedule_options options = {.effort = EFFORT_DEFAULT};
    ck_assert_uint_lt(expect_near(swaps(NO_ODDITY), options), 1300);
    ck_assert_uint_gt(expect_near(swaps(HALF_DUPLEX), options), 2000);
    ck_assert_uint_gt(expect_near(swaps(DEPENDENT), options), 2000);
}

START_TEST(a_repeated_pattern_is_scheduled_only_a_few_times)
{
    struct phase *phase = swaps(NO_ODDITY), *sample;
    struct shape *shape = shape_create(phase, &one_thread, &error);
    struct survey survey;
    ck_assert(survey_make(&survey, shape, false, &one_thread, &error));
    ck_assert_uint_eq(survey.component_count, 512);
    ck_assert(sample_phase(&survey, 64, &one_thread, &sample, &error));
    ck_assert(sample->transfer_count >= 8 && sample->transfer_count <= 9);
    phase_release(sample);
    survey_clear(&survey);
    shape_free(shape);
    phase_release(phase);
}

int main(void)
{
    return RUN_TESTS("estimate", collectives_cost_about_what_they_take,
                     so_do_models_and_random_phases, one_slow_component_among_many_is_not_missed,
                     a_repeated_pattern_is_scheduled_only_a_few_times);
}
