/*
 * The scheduler's promises, on thousands of small random phases. Set XSCHED_SEEDS to a number to
 * try that many times as many.
 */
#include <stdlib.h>
#include <string.h>

#include "common/base/random.h"
#include "common/base/util.h"
#include "common/inspect/activities.h"
#include "common/job/pool.h"
#include "common/machine/geometry.h"
#include "common/schedule/schedule.h"
#include "common/verify/verify.h"
#include "tests/support/random_phase.h"
#include "tests/support/suite.h"

static const struct runner one_thread;

/* The phase under test. */
static uint64_t seed;
static struct phase *phase;
static struct error error;

#define REQUIRE(condition)                                                              \
    ck_assert_msg(condition, "seed %llu: %s: %s", (unsigned long long)seed, #condition, \
                  error.message)

struct result {
    struct plan *plan;
    struct row_table *table;
};

static struct plan *search(struct schedule_options options, const struct runner *runner)
{
    struct shape *shape = shape_create(phase, runner, &error);
    REQUIRE(shape);
    struct plan *plan = plan_search(shape, &options, runner, &error);
    shape_free(shape);
    return plan;
}

/* What holds of every schedule. */
static struct result encode_and_check(struct plan *plan, const struct runner *runner)
{
    REQUIRE(plan);
    struct row_table *table = plan_encode(plan, phase, runner, &error);
    REQUIRE(table && verify_table(phase, table, runner, &error));
    const struct plan_figures *figures = plan_figures(plan);
    REQUIRE(figures->lower_bound <= table->horizon && figures->endpoint_bound <= table->horizon);
    return (struct result){plan, table};
}

static struct result schedule(struct schedule_options options, const struct runner *runner)
{
    return encode_and_check(search(options, runner), runner);
}

static void release(struct result result)
{
    plan_free(result.plan);
    table_release(result.table);
}

static struct schedule_options random_options(void)
{
    uint64_t random = seed;
    return (struct schedule_options){
        .effort = (enum effort)random_below(&random, EFFORT_MAX + 1),
        .objective = random_below(&random, 3) ? OBJECTIVE_CYCLES : OBJECTIVE_SIZE,
        .select_widths = !random_below(&random, 3),
        .keep_transfers = !random_below(&random, 4),
        .untuned = !random_below(&random, 4),
    };
}

/* Each property has its own seeds, so that more phases are seen in all. */
static void for_random_phases(uint64_t first, uint64_t count, void (*property)(void))
{
    const char *factor = getenv("XSCHED_SEEDS");
    count *= factor ? strtoull(factor, NULL, 10) : 1;
    for (seed = first << 32; count--; seed++) {
        phase = random_phase(seed);
        property();
        phase_release(phase);
    }
}

static void verifies(void)
{
    release(schedule(random_options(), &one_thread));
}

START_TEST(every_phase_gets_rows_that_verify)
{
    for_random_phases(0, 3000, verifies);
}
END_TEST

/* A bound must hold for the schedules of every strategy, not only for the one that it came with. */
static void efforts_are_ordered(void)
{
    struct schedule_options options = random_options();
    uint32_t horizons[EFFORT_MAX + 1], bound = 0;
    for (int effort = EFFORT_FAST; effort <= EFFORT_MAX; effort++) {
        options.effort = (enum effort)effort;
        struct result result = schedule(options, &one_thread);
        horizons[effort] = result.table->horizon;
        bound = max_u32(bound, plan_figures(result.plan)->lower_bound);
        release(result);
    }
    for (int effort = EFFORT_FAST; effort <= EFFORT_MAX; effort++)
        REQUIRE(bound <= horizons[effort]);
    REQUIRE(options.objective == OBJECTIVE_SIZE ||
            horizons[EFFORT_MAX] <= horizons[EFFORT_DEFAULT]);
}

START_TEST(max_is_never_longer_and_no_effort_beats_a_bound)
{
    for_random_phases(1, 400, efforts_are_ordered);
}
END_TEST

static void widths_do_no_harm(void)
{
    struct schedule_options options = random_options();
    options.objective = OBJECTIVE_CYCLES;
    options.select_widths = false;
    struct result given = schedule(options, &one_thread);
    options.select_widths = true;
    struct result chosen = schedule(options, &one_thread);
    REQUIRE(chosen.table->horizon <= given.table->horizon);

    struct phase *selected = plan_selected_phase(chosen.plan, phase, &error);
    REQUIRE(selected && verify_table(selected, chosen.table, &one_thread, &error));
    phase_release(selected);
    release(given);
    release(chosen);
}

START_TEST(selected_widths_are_never_longer_and_make_an_equivalent_phase)
{
    for_random_phases(2, 500, widths_do_no_harm);
}
END_TEST

static struct runner threads;

static void threads_change_nothing(void)
{
    struct result alone = schedule(random_options(), &one_thread);
    struct result spread = schedule(random_options(), &threads);
    REQUIRE(hash_equal(table_hash(alone.table), table_hash(spread.table)));
    REQUIRE(
        !memcmp(plan_figures(alone.plan), plan_figures(spread.plan), sizeof(struct plan_figures)));
    release(alone);
    release(spread);
}

START_TEST(threads_give_the_same_rows)
{
    struct pool *pool = pool_create(3, &error);
    REQUIRE(pool);
    threads = pool_runner(pool, NULL);
    for_random_phases(3, 300, threads_change_nothing);
    pool_free(pool);
}
END_TEST

/* Any outcome will do but a crash, which the sanitizers widen to any bad access. */
static void load_damaged(const void *bytes, size_t size, uint64_t *random)
{
    uint8_t *copy = malloc(size);
    memcpy(copy, bytes, size);
    copy[random_below(random, (uint32_t)size)] ^= (uint8_t)(1U << random_below(random, 8));
    struct result result = {.plan = plan_load(copy, size, phase, &error)};
    free(copy);
    if (result.plan && (result.table = plan_encode(result.plan, phase, &one_thread, &error)))
        REQUIRE(verify_table(phase, result.table, &one_thread, &error) ||
                error.kind == ERROR_INPUT);
    release(result);
}

static void plans_survive_storage(void)
{
    struct result first = schedule(random_options(), &one_thread);
    size_t size = 0;
    const void *bytes = plan_bytes(first.plan, &size);
    struct result loaded = encode_and_check(plan_load(bytes, size, phase, &error), &one_thread);
    REQUIRE(hash_equal(table_hash(first.table), table_hash(loaded.table)));
    REQUIRE(!plan_load(bytes, size - 1, phase, &error));
    uint64_t random = seed;
    for (int i = 0; i < 8; i++)
        load_damaged(bytes, size, &random);
    release(first);
    release(loaded);
}

START_TEST(a_stored_plan_gives_the_same_rows_and_a_damaged_one_is_harmless)
{
    for_random_phases(4, 500, plans_survive_storage);
}
END_TEST

static void row_limits_hold(void)
{
    struct schedule_options options = random_options();
    struct result free_form = schedule(options, &one_thread);
    uint32_t longest = table_figures(free_form.table).maximum_row_words;
    release(free_form);
    options.max_row_words = max_u32(1, longest - (uint32_t)(seed % 3));
    struct plan *plan = search(options, &one_thread);
    if (!plan) {
        REQUIRE(error.kind == ERROR_LIMIT && options.max_row_words < longest);
        return;
    }
    struct result limited = encode_and_check(plan, &one_thread);
    REQUIRE(table_figures(limited.table).maximum_row_words <= options.max_row_words);
    release(limited);
}

START_TEST(a_row_limit_is_kept_or_refused)
{
    for_random_phases(5, 300, row_limits_hold);
}
END_TEST

static bool writes_to(const struct transfer *transfer, uint32_t tile, uint32_t address)
{
    uint32_t end = transfer->first_destination + transfer->destination_count;
    for (uint32_t i = transfer->first_destination; i < end; i++)
        if (phase->destination_tiles[i] == tile)
            return address - phase->destination_addresses[i] < transfer->words * 4U;
    return false;
}

static bool is_part_of_its_transfer(const struct activity *activity, uint32_t tile)
{
    const struct transfer *transfer = &phase->transfers[activity->transfer];
    if (activity->kind == ACTIVITY_RECEIVE)
        return writes_to(transfer, tile, activity->address);
    return transfer->source == (activity->kind == ACTIVITY_SEND ? tile : tile_partner(tile)) &&
           activity->address - phase_source_address(phase, transfer, 0) < transfer->words * 4U;
}

static void activities_name_their_transfers(void)
{
    struct result result = schedule(random_options(), &one_thread);
    struct activities *activities = activities_create(phase, result.table, &error);
    REQUIRE(activities);
    bool right = true;
    for (uint32_t tile = 0; tile < phase->tile_count; tile++)
        for (uint32_t i = activities->starts[tile]; i < activities->starts[tile + 1]; i++)
            right &= is_part_of_its_transfer(&activities->list[i], tile);
    REQUIRE(right);
    activities_free(activities);
    release(result);
}

START_TEST(each_activity_is_part_of_the_transfer_that_it_names)
{
    for_random_phases(6, 300, activities_name_their_transfers);
}
END_TEST

int main(void)
{
    return RUN_TESTS(
        "schedule properties", every_phase_gets_rows_that_verify,
        max_is_never_longer_and_no_effort_beats_a_bound,
        selected_widths_are_never_longer_and_make_an_equivalent_phase, threads_give_the_same_rows,
        a_stored_plan_gives_the_same_rows_and_a_damaged_one_is_harmless,
        a_row_limit_is_kept_or_refused, each_activity_is_part_of_the_transfer_that_it_names);
}
