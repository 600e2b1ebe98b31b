/*
 * Small phases that are costly to replay naively. With a replay for each iteration the first would
 * take half an hour, and with a copy for each receiver the second would take gigabytes.
 */
#include <sys/resource.h>

#include "common/machine/geometry.h"
#include "common/verify/verify.h"
#include "tests/support/phases.h"
#include "tests/support/scheduled.h"
#include "tests/support/suite.h"

enum { LOW = MEMORY_START, HIGH = MEMORY_WIDE_START, BLOCK_BYTES = MAX_ITEMS * WORD_BYTES };

static const struct runner one_thread;
static const struct schedule_options fast = {.effort = EFFORT_FAST};
static struct error error;

/* The rows pass, and no longer do when one source address moves. Takes over the reference. */
static void assert_exact(struct phase *phase, uint32_t source, const char *fault)
{
    struct row_table *table = scheduled_rows(phase, fast, &one_thread);
    ck_assert_msg(verify_table(phase, table, &one_thread, &error), "%s", error.message);
    phase->source_addresses[source] += WORD_BYTES;
    ck_assert(!verify_table(phase, table, &one_thread, &error));
    assert_contains(error.message, fault);
    table_release(table);
    phase_release(phase);
}

START_TEST(a_long_repeat_beside_a_long_relay)
{
    enum { COUNT = 20000, RING = 100 };
    static uint32_t addresses[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        addresses[i] = LOW + i * WORD_BYTES;
    struct phase_builder builder = {.tile_count = RING + 2};
    struct transfer_spec moving = {
        RING, 1, false, COUNT, 1, addresses, &(struct destination){RING + 1, LOW}};
    ck_assert(phase_builder_add(&builder, &moving, &error));
    for (uint32_t i = 0; i < COUNT; i++)
        add_unicast(&builder, i % RING, HIGH, (i + 1) % RING, HIGH, MAX_ITEMS);
    assert_exact(finished_phase(&builder), COUNT - 1, "R11: in iteration 19999");
}
END_TEST

static long peak_mib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
}

START_TEST(a_gather_of_single_words_that_is_broadcast_many_times)
{
    enum { COPIES = 25 };
    static struct destination others[MAX_TILES - 1];
    struct phase_builder builder = {.tile_count = MAX_TILES};
    for (uint32_t i = 0; i < MAX_ITEMS; i++)
        add_unicast(&builder, 1 + i % (MAX_TILES - 1), LOW + i / (MAX_TILES - 1) * 8, 0,
                    HIGH + i * WORD_BYTES, 1);
    for (uint32_t copy = 0; copy < COPIES; copy++) {
        for (uint32_t i = 0; i < MAX_TILES - 1; i++)
            others[i] = (struct destination){i + 1, HIGH + copy * BLOCK_BYTES};
        struct transfer_spec spec = {0,     MAX_ITEMS, false, 1, MAX_TILES - 1, &(uint32_t){HIGH},
                                     others};
        ck_assert(phase_builder_add(&builder, &spec, &error));
    }
    long before = peak_mib();
    assert_exact(finished_phase(&builder), MAX_ITEMS / 2, "R11: in iteration 0");
    ck_assert_int_lt(peak_mib() - before, 600); /* with room for a sanitizer's own */
}
END_TEST

int main(void)
{
    return RUN_TESTS("verify cost", a_long_repeat_beside_a_long_relay,
                     a_gather_of_single_words_that_is_broadcast_many_times);
}
