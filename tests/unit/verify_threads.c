/* Phases large enough to be spread: the result is that of one thread, and can be cancelled. */
#include "common/base/random.h"
#include "common/job/pool.h"
#include "common/machine/geometry.h"
#include "common/snapshot/generate.h"
#include "common/snapshot/order.h"
#include "common/verify/verify.h"
#include "tests/support/phases.h"
#include "tests/support/scheduled.h"
#include "tests/support/suite.h"

static const struct runner one_thread;
static struct error error;
static struct phase *phase;
static struct row_table *table;

static bool keep_largest(void *context, uint32_t id, struct phase *next, struct error *unused)
{
    (void)context, (void)id, (void)unused;
    bool larger = !phase || next->destination_count > phase->destination_count;
    phase_release(larger ? phase : next);
    phase = larger ? next : phase;
    return true;
}

static void schedule(const char *workload)
{
    struct workload_options options = {.name = workload, .transfers = 12000, .iterations = 3};
    ck_assert(workload_generate(&options, keep_largest, NULL, &error));
    table = scheduled_rows(phase, (struct schedule_options){0}, &one_thread);
    ck_assert_uint_gt(table->row_starts[table->tile_count], 20000);
}

static void release(void)
{
    table_release(table);
    phase_release(phase);
    phase = NULL;
}

/* Flips a low bit in each of two words. The same seed flips them back. */
static void flip_two(uint64_t seed)
{
    for (int i = 0; i < 2; i++) {
        uint32_t word = random_below(&seed, table->row_starts[table->tile_count]);
        table->words[word] ^= 1U << random_below(&seed, 8);
    }
}

static void assert_same_verdicts(const struct runner *threads)
{
    ck_assert_msg(verify_table(phase, table, threads, &error), "%s", error.message);
    for (uint64_t seed = 0; seed < 12; seed++) {
        flip_two(seed);
        struct error alone = {0}, spread = {0};
        ck_assert(!verify_table(phase, table, &one_thread, &alone));
        ck_assert(!verify_table(phase, table, threads, &spread));
        ck_assert_str_eq(spread.message, alone.message);
        flip_two(seed);
    }
}

START_TEST(threads_find_the_same_first_fault)
{
    struct pool *pool = pool_create(3, &error);
    struct runner threads = pool_runner(pool, NULL);
    for (int i = 0; i < 2; i++) {
        schedule(i ? "chain" : "mlp");
        assert_same_verdicts(&threads);
        release();
    }
    pool_free(pool);
}
END_TEST

/* More transfers than any pass gives to one task, in series that straddle the tasks' borders. */
static struct phase *many_series(bool backwards)
{
    enum { PEERS = 3, LENGTH = 17, BYTES = 32 * WORD_BYTES };
    struct phase_builder builder = {.tile_count = MAX_TILES};
    for (uint32_t i = 0; i < MAX_TILES * PEERS * LENGTH; i++) {
        uint32_t piece = i % (PEERS * LENGTH), source = i / (PEERS * LENGTH);
        source = backwards ? MAX_TILES - 1 - source : source;
        add_unicast(&builder, source, MEMORY_WIDE_START + 3 * piece * BYTES,
                    (source + 1 + piece / LENGTH * 100) % MAX_TILES, MEMORY_START + piece * BYTES,
                    32);
    }
    return finished_phase(&builder);
}

static struct row_table *rows_of(struct phase *listed, const struct runner *runner)
{
    struct phase *ordered = phase_canonical_order_on(listed, NULL, runner, &error);
    ck_assert(hash_equal(phase_hash_on(ordered, runner), phase_hash(ordered)));
    struct row_table *rows = scheduled_rows(ordered, (struct schedule_options){0}, runner);
    phase_release(ordered);
    return rows;
}

START_TEST(threads_order_and_encode_as_one_does)
{
    struct pool *pool = pool_create(3, &error);
    struct runner threads = pool_runner(pool, NULL);
    struct phase *other = many_series(true);
    struct row_table *alone = rows_of(other, &one_thread);
    phase = many_series(false);
    table = rows_of(phase, &threads);
    ck_assert(hash_equal(table_hash(table), table_hash(alone)));
    assert_same_verdicts(&threads);
    release();
    table_release(alone);
    phase_release(other);
    pool_free(pool);
}
END_TEST

START_TEST(a_cancelled_check_passes_nothing)
{
    schedule("mlp");
    atomic_bool cancel = true;
    ck_assert(!verify_table(phase, table, &(struct runner){.cancel = &cancel}, &error));
    ck_assert_int_eq(error.kind, ERROR_CANCELLED);
    release();
}
END_TEST

int main(void)
{
    return RUN_TESTS("verify threads", threads_find_the_same_first_fault,
                     threads_order_and_encode_as_one_does, a_cancelled_check_passes_nothing);
}
