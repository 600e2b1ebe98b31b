/* What each of the scheduler's techniques is for, on a phase that needs it. */
#include <string.h>

#include "common/base/hash_parts.h"
#include "common/base/random.h"
#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/schedule/schedule.h"
#include "common/snapshot/transform.h"
#include "common/verify/verify.h"
#include "tests/support/phases.h"
#include "tests/support/random_phase.h"
#include "tests/support/suite.h"

static const struct runner one_thread;
static const struct schedule_options usual = {.effort = EFFORT_DEFAULT};
static struct error error;

struct summary {
    struct plan_figures figures;
    struct hash shape, plan, table;
    uint32_t horizon, words;
};

static struct plan *search(const struct phase *phase, struct schedule_options options,
                           const struct runner *runner, struct hash *name)
{
    struct shape *shape = shape_create(phase, &one_thread, &error);
    ck_assert_msg(shape && shape_hash(shape, &options, name, &error), "%s", error.message);
    struct plan *plan = plan_search(shape, &options, runner, &error);
    shape_free(shape);
    return plan;
}

static struct summary schedule(const struct phase *phase, struct schedule_options options)
{
    struct summary summary;
    struct plan *plan = search(phase, options, &one_thread, &summary.shape);
    struct row_table *table = plan ? plan_encode(plan, phase, &one_thread, &error) : NULL;
    ck_assert_msg(table && verify_table(phase, table, &one_thread, &error), "%s", error.message);
    size_t size = 0;
    const void *bytes = plan_bytes(plan, &size);
    summary.figures = *plan_figures(plan);
    summary.plan = hash_part(bytes, size);
    summary.table = table_hash(table);
    summary.horizon = table->horizon;
    summary.words = table->row_starts[table->tile_count];
    plan_free(plan);
    table_release(table);
    return summary;
}

/* To `count` tiles from `first` on, `stride` apart, leaving out the source. */
static void add_multicast(struct phase_builder *builder, uint32_t source, uint32_t from,
                          uint32_t first, uint32_t stride, uint32_t count, uint32_t to,
                          uint32_t words)
{
    struct destination destinations[MAX_TILES];
    struct transfer_spec spec = {.source = source,
                                 .words = words,
                                 .source_count = 1,
                                 .source_addresses = &from,
                                 .destinations = destinations};
    for (uint32_t i = 0; i < count; i++)
        if (first + i * stride != source)
            destinations[spec.destination_count++] = (struct destination){first + i * stride, to};
    ck_assert_msg(phase_builder_add(builder, &spec, &error), "%s", error.message);
}

START_TEST(model_like_phases_end_within_a_percent_of_the_bound)
{
    struct phase_list list =
        generated_phases((struct workload_options){.name = "mlp", .tile_count = 368, .seed = 3});
    for (size_t i = 0; i < list.count; i++) {
        struct summary summary = schedule(list.items[i].phase, usual);
        ck_assert_uint_le(summary.horizon, summary.figures.lower_bound * 101 / 100);
    }
    phase_list_clear(&list);
}
END_TEST

START_TEST(copies_fill_the_silences_of_an_all_gather)
{
    enum { TILES = 8, PIECES = 20, WORDS = 50 };
    struct phase_builder builder = {.tile_count = TILES};
    for (uint32_t i = 0; i < TILES * PIECES; i++)
        add_multicast(&builder, i / PIECES, 0x50000 + i % PIECES * WORDS * 4, 0, 1, TILES,
                      0x80000 + i * WORDS * 4, WORDS);
    struct phase *phase = finished_phase(&builder);
    struct schedule_options whole = {.effort = EFFORT_DEFAULT, .keep_transfers = true};
    ck_assert_uint_lt(schedule(phase, usual).horizon, TILES * PIECES * WORDS * 93 / 100);
    ck_assert_uint_gt(schedule(phase, whole).horizon, TILES * PIECES * WORDS);
    phase_release(phase);
}
END_TEST

/* Each row of a grid is an all-gather, and each column hears from a tile of another column. */
START_TEST(multicasts_that_block_each_other_need_no_second_round)
{
    enum { ROWS = 8, COLUMNS = 16, HALF = COLUMNS / 2, LONG = 3000, SHORT = 400 };
    struct phase_builder builder = {.tile_count = ROWS * COLUMNS};
    for (uint32_t tile = 0; tile < ROWS * COLUMNS; tile++)
        for (uint32_t half = 0; half < 2; half++)
            add_multicast(&builder, tile, 0x80000, tile / COLUMNS * COLUMNS + half * HALF, 1, HALF,
                          0x50000 + tile % COLUMNS * SHORT * 4, SHORT);
    for (uint32_t column = 0; column < COLUMNS; column++)
        add_multicast(&builder, column % ROWS * COLUMNS + (column ^ HALF), 0x81000, column, COLUMNS,
                      ROWS, 0x84000, LONG);
    struct phase *phase = finished_phase(&builder);
    struct summary summary = schedule(phase, usual);
    ck_assert_uint_lt(summary.horizon, (COLUMNS - 1) * SHORT + 2 * LONG);
    summary = schedule(phase, (struct schedule_options){.effort = EFFORT_FAST});
    ck_assert_uint_lt(summary.horizon, (COLUMNS - 1) * SHORT + 2 * LONG);
    ck_assert_str_eq(summary.figures.strategy, "stagger");
    phase_release(phase);
}
END_TEST

START_TEST(a_shuffle_fills_in_behind_multicasts)
{
    enum { TILES = 64, GROUP = 8, PEERS = 9, WIDE = 2000 };
    struct phase_builder builder = {.tile_count = TILES};
    for (uint32_t i = 0; i < TILES * PEERS; i++)
        add_unicast(&builder, i / PEERS, 0x50000, (i / PEERS + 1 + i % PEERS * 7) % TILES,
                    0x80000 + i % PEERS * 0x1000, 100 + i % PEERS * 83);
    for (uint32_t first = 0; first < TILES; first += GROUP)
        add_multicast(&builder, (first + GROUP) % TILES, 0x50000, first, 1, GROUP, 0xa0000, WIDE);
    struct phase *phase = finished_phase(&builder);
    struct summary summary = schedule(phase, usual);
    ck_assert_uint_le(summary.horizon, summary.figures.lower_bound * 102 / 100);
    ck_assert_str_eq(summary.figures.strategy, "mixed");
    phase_release(phase);
}
END_TEST

/* Each tile lacks only itself, and the odd lengths leave a word over. */
START_TEST(pairing_splits_off_a_receiver_and_a_word)
{
    enum { TILES = 32, WORDS = 501 };
    struct phase_builder builder = {.tile_count = TILES};
    for (uint32_t tile = 0; tile < TILES; tile++)
        add_multicast(&builder, tile, 0x50000, 0, 1, TILES, 0x80000 + tile * 2048, WORDS);
    struct phase *phase = finished_phase(&builder);
    struct schedule_options widths = {.effort = EFFORT_DEFAULT, .select_widths = true};
    ck_assert_uint_lt(schedule(phase, widths).horizon, schedule(phase, usual).horizon * 6 / 10);
    phase_release(phase);
}
END_TEST

/* Unsplit, the senders' partners would get their copies only after all the multicasts. */
START_TEST(a_donor_fills_the_silences_of_paired_senders)
{
    enum { TILES = 46, SENDERS = 8, WORDS = 2000 };
    struct phase_builder builder = {.tile_count = TILES};
    for (uint32_t i = 0; i < SENDERS; i++)
        add_multicast(&builder, 4 * i, 0x50000, 0, 1, TILES, 0x80000 + i * WORDS * 4, WORDS);
    struct phase *phase = finished_phase(&builder);
    struct schedule_options widths = {.effort = EFFORT_DEFAULT, .select_widths = true};
    struct summary summary = schedule(phase, widths);
    ck_assert_uint_lt(summary.horizon, SENDERS * WORDS / 2 + WORDS * 3 / 4);
    ck_assert_uint_eq(summary.figures.endpoint_bound, (SENDERS - 1) * WORDS / 2 + WORDS);
    phase_release(phase);
}
END_TEST

/* In the list's order, by sender, the last senders would find every cycle taken by a control. */
START_TEST(short_messages_between_random_tiles_end_near_the_bound)
{
    enum { TILES = 128, EACH = 64 };
    struct phase_builder builder = {.tile_count = TILES};
    uint64_t random = 1;
    for (uint32_t i = 0; i < TILES * EACH; i++) {
        uint32_t source = i / EACH, tile = (source + 1 + random_below(&random, TILES - 1)) % TILES;
        add_unicast(&builder, source, 0x50000, tile, 0x80000 + i * 32,
                    2 + random_below(&random, 7));
    }
    struct phase *phase = finished_phase(&builder);
    struct summary summary = schedule(phase, usual);
    ck_assert_uint_le(summary.horizon, summary.figures.lower_bound * 125 / 100);
    phase_release(phase);
}
END_TEST

START_TEST(interleaved_streams_are_received_in_address_order)
{
    enum { SENDERS = 8, RECEIVERS = 32, ROUNDS = 16, WORDS = 100 };
    struct phase_builder builder = {.tile_count = SENDERS + RECEIVERS};
    for (uint32_t i = 0; i < SENDERS * ROUNDS; i++)
        add_multicast(&builder, i / ROUNDS, 0x50000 + i % ROUNDS * WORDS * 4, SENDERS, 1, RECEIVERS,
                      0x80000 + (i % ROUNDS * SENDERS + i / ROUNDS) * WORDS * 4, WORDS);
    struct phase *phase = finished_phase(&builder);
    /* In stream order, each receive would take a pointer as well as its source. */
    ck_assert_uint_lt(schedule(phase, usual).words, SENDERS * ROUNDS * RECEIVERS * 13 / 10);
    phase_release(phase);
}
END_TEST

static struct phase *hot_sender(uint32_t transfers)
{
    struct phase_builder builder = {.tile_count = MAX_TILES};
    for (uint32_t i = 0; i < transfers; i++)
        add_unicast(&builder, 0, 0x50000, 1 + i % 1471, 0x50000 + i / 1471 % 32 * 0x4100,
                    MAX_ITEMS);
    return finished_phase(&builder);
}

START_TEST(the_horizon_may_come_near_its_limit_and_not_pass_it)
{
    struct schedule_options fast = {.effort = EFFORT_FAST};
    struct phase *phase = hot_sender(MAX_HORIZON / MAX_ITEMS - 1);
    ck_assert_uint_gt(schedule(phase, fast).horizon, MAX_HORIZON - 3 * MAX_ITEMS);
    phase_release(phase);

    struct hash name;
    phase = hot_sender(MAX_HORIZON / MAX_ITEMS + 1);
    ck_assert_ptr_null(search(phase, fast, &one_thread, &name));
    ck_assert_int_eq(error.kind, ERROR_LIMIT);
    assert_contains(error.message, "1073741824 cycles");
    phase_release(phase);
}
END_TEST

START_TEST(a_cancelled_search_says_so)
{
    atomic_bool cancel = true;
    struct hash name;
    struct phase *phase = random_phase(1);
    ck_assert_ptr_null(search(phase, usual, &(struct runner){.cancel = &cancel}, &name));
    ck_assert_int_eq(error.kind, ERROR_CANCELLED);
    phase_release(phase);
}
END_TEST

/* Moves by a word change alignments, and moves within an element change which accesses share one.
 */
START_TEST(phases_of_one_shape_get_one_plan)
{
    static const int32_t moves[] = {4, 8, 0x1000, 0x4000, 0x8000, -0x8000};
    uint32_t alike = 0, unlike = 0;
    for (uint64_t seed = 0; seed < 1500; seed++) {
        struct schedule_options options = {.effort = EFFORT_DEFAULT, .select_widths = seed % 5 < 2};
        struct phase *phase = random_phase(seed);
        struct phase *moved = phase_relocate(phase, moves[seed % COUNT_OF(moves)], &error);
        if (moved) {
            struct summary before = schedule(phase, options), after = schedule(moved, options);
            bool same = hash_equal(before.shape, after.shape);
            ck_assert_msg(!same || hash_equal(before.plan, after.plan), "seed %u", (unsigned)seed);
            alike += same;
            unlike += !same;
        }
        phase_release(phase);
        phase_release(moved);
    }
    ck_assert(alike >= 100 && unlike >= 100);
}
END_TEST

int main(void)
{
    return RUN_TESTS("schedule", model_like_phases_end_within_a_percent_of_the_bound,
                     copies_fill_the_silences_of_an_all_gather,
                     multicasts_that_block_each_other_need_no_second_round,
                     a_shuffle_fills_in_behind_multicasts, pairing_splits_off_a_receiver_and_a_word,
                     a_donor_fills_the_silences_of_paired_senders,
                     short_messages_between_random_tiles_end_near_the_bound,
                     interleaved_streams_are_received_in_address_order,
                     the_horizon_may_come_near_its_limit_and_not_pass_it,
                     a_cancelled_search_says_so, phases_of_one_shape_get_one_plan);
}
