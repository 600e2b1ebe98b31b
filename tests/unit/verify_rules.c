/* For each rule, rows that just keep it and pass, and rows that just break it and are rejected. */
#include <stdio.h>

#include "common/snapshot/scratch.h"
#include "common/verify/timeline.h"
#include "common/verify/verify.h"
#include "tests/support/sketch.h"
#include "tests/support/suite.h"

enum { A = 0x50000, B = 0x60000, C = 0x90000, START = 100 };

static const struct copy unicast = {
    .source = 0, .from = A, .receivers = 1 << 2, .to = B, .words = 8};
static const struct copy paired = {
    .source = 0, .from = A, .receivers = 3 << 2, .to = B, .words = 16, .paired = true};

static struct sketch *sketch;
static struct row_table *table;
static struct scratch_range scratch;

static void begin(uint32_t tile_count)
{
    sketch = sketch_create(tile_count);
    table = NULL;
    scratch = (struct scratch_range){0};
}

static void begin_with(struct copy copy)
{
    begin(6);
    sketch_both(sketch, START, copy);
}

/* A word of the assembled rows, to be spoilt. */
static uint32_t *word(uint32_t tile, uint32_t offset)
{
    if (!table)
        table = sketch_table(sketch);
    ck_assert_ptr_nonnull(table);
    return &table->words[table->row_starts[tile] + offset];
}

static const char *verdict(void)
{
    static struct error error;
    word(0, 0);
    struct phase *plain = sketch_phase(sketch), *phase = phase_with_scratch(plain, scratch, &error);
    ck_assert_msg(phase, "%s", error.message);
    phase_release(plain);
    bool passed = verify_table(phase, table, &(struct runner){0}, &error);
    ck_assert(passed || error.kind == ERROR_INPUT);
    phase_release(phase);
    table_release(table);
    free(sketch);
    return passed ? "passed" : error.message;
}

static const char *place(const char *rule, uint32_t tile, uint32_t cycle)
{
    static char text[64];
    snprintf(text, sizeof text, "tile %u, cycle %u: %s: ", tile, cycle, rule);
    return text;
}

#define ASSERT_PASSES() ck_assert_str_eq(verdict(), "passed")
#define ASSERT_BREAKS(rule, tile, cycle) assert_contains(verdict(), place(rule, tile, cycle))
#define ASSERT_BREAKS_IF(broken, rule, tile, cycle) \
    assert_contains(verdict(), (broken) ? place(rule, tile, cycle) : "passed")

/* The start at which `copy` has its X at `cycle` on `tile`. */
static uint32_t start_to_select(struct copy copy, uint32_t tile, uint32_t cycle)
{
    return cycle - sketch_select_cycle(copy, 0, tile);
}

static struct copy with(struct copy copy, uint32_t source, uint32_t to)
{
    copy.source = source;
    copy.to = to;
    return copy;
}

/* X, lag and P on tile 2, of an unpaired message that tile 0 starts at START. */
enum { X = 70, LAG = 54, P = X + LAG };

START_TEST(r1_only_instructions_and_one_return)
{
    begin_with(unicast);
    ASSERT_PASSES();
    begin_with(unicast);
    *word(0, 0) = 0x12345678;
    ASSERT_BREAKS("R1", 0, 0);
    begin_with(unicast);
    *word(0, 0) = OP_RETURN;
    ASSERT_BREAKS("R1", 0, 0);
    begin_with(unicast);
    *word(5, 0) = word_delay(7);
    ASSERT_BREAKS("R1", 5, 7);
    begin_with(unicast);
    *word(2, 1) = word_sendpicp(1, 0, 0);
    ASSERT_BREAKS("R1", 2, X);
}
END_TEST

START_TEST(r1_accesses_stay_in_memory)
{
    for (uint32_t excess = 0; excess <= 4; excess += 4) {
        struct copy copy = unicast;
        copy.from = MEMORY_START;
        copy.to = MEMORY_END - 32;
        begin_with(copy);
        sketch->rows[0].sends[START].address -= excess;
        ASSERT_BREAKS_IF(excess, "R1", 0, START);
        begin_with(copy);
        sketch_pic(sketch, 2, P, (copy.to + excess) / 4);
        ASSERT_BREAKS_IF(excess, "R1", 2, P);
    }
}
END_TEST

START_TEST(r2_a_message_is_whole_and_heard)
{
    struct copy longest = unicast;
    longest.words = MAX_ITEMS;
    begin_with(longest);
    ASSERT_PASSES();
    begin_with(longest);
    *word(0, 2) += 1 << 21;
    ASSERT_BREAKS("R2", 0, START + 64);
    begin_with(longest);
    *word(0, 2) ^= 2;
    ASSERT_BREAKS("R2", 0, START + 64);
    begin_with(unicast);
    *word(0, 0) = word_sendoff(START, 1);
    ASSERT_BREAKS("R2", 0, 0);
    begin_with(unicast);
    sketch->rows[0].sends[10] = sketch->rows[0].sends[START];
    ASSERT_BREAKS("R2", 0, 10);
}
END_TEST

START_TEST(r2_sctl_suits_the_receivers)
{
    struct copy multicast = unicast;
    multicast.receivers |= 1 << 4;
    for (uint32_t sctl = 0; sctl <= SCTL_BOTH; sctl++) {
        begin_with(unicast);
        sketch->rows[0].sends[START].sctl = sctl;
        ASSERT_BREAKS_IF(sctl != 1, "R2", 0, START);
        begin_with(multicast);
        sketch->rows[0].sends[START].sctl = sctl;
        ASSERT_BREAKS_IF(sctl != SCTL_BOTH, "R2", 0, START);
    }
    begin(2);
    sketch_message(sketch, START, (struct copy){.from = A, .receivers = 1, .to = B, .words = 8});
    ASSERT_BREAKS("R2", 0, START);
}
END_TEST

START_TEST(r3_a_receiver_takes_the_whole_message)
{
    begin_with(unicast);
    sketch->rows[0].sends[START].items--;
    ASSERT_BREAKS("R3", 2, X);
    begin_with(unicast);
    *word(0, 0) -= 1;
    table->tile_cycles[0]--;
    ASSERT_BREAKS("R3", 2, X);
    begin_with(unicast);
    sketch_mux(sketch, 2, X, tile_physical(1));
    ASSERT_BREAKS("R3", 2, X);
    begin_with(unicast);
    sketch_mux(sketch, 2, X, tile_physical(6));
    ASSERT_BREAKS("R3", 2, X);
    begin_with(unicast);
    sketch->rows[2].muxes[X + 8] = 0;
    ASSERT_BREAKS("R3", 2, X);
    begin_with(unicast);
    sketch_mux(sketch, 2, X + 9, MUX_NEUTRAL);
    ASSERT_BREAKS("R3", 2, X + 9);
}
END_TEST

START_TEST(r4_a_pointer_is_left_out_only_to_continue)
{
    begin_with(unicast);
    sketch_both(sketch, START + 8, with(unicast, 0, B + 32));
    sketch->rows[2].pics[P + 8] = 0;
    ASSERT_PASSES();
    begin_with(unicast);
    sketch->rows[2].pics[P] = 0;
    ASSERT_BREAKS("R4", 2, P);
    begin_with(unicast);
    sketch_pic(sketch, 2, P + 1, B / 4 + 1);
    ASSERT_BREAKS("R4", 2, P + 1);
    begin_with(paired);
    sketch_both(sketch, START + 8, with(paired, 0, B + 64));
    sketch->rows[2].pics[P + 1 + 8] = 0;
    ASSERT_BREAKS("R4", 2, P + 1 + 8);
    begin_with(paired);
    sketch_both(sketch, START + 20, with(unicast, 0, B + 64));
    sketch->rows[2].pics[P + 20] = 0;
    ASSERT_BREAKS("R4", 2, P + 20);
}
END_TEST

START_TEST(r5_no_control_as_a_message_starts)
{
    struct copy reply = {.source = 2, .from = A, .receivers = 1, .to = B, .words = 4};
    for (uint32_t delay = 0; delay <= 1; delay++) {
        begin_with(unicast);
        sketch_both(sketch, X + delay, reply);
        ASSERT_BREAKS_IF(!delay, "R5", 2, X);
    }
}
END_TEST

START_TEST(r6_only_unpaired_controls_share_a_cycle)
{
    struct copy copy = unicast;
    copy.words = LAG;
    begin_with(copy);
    ASSERT_PASSES();
    copy = paired;
    copy.words = 2 * (LAG + 1);
    begin_with(copy);
    sketch_both(sketch, START - 60, with(unicast, 0, C + 64)); /* for an even offset */
    ASSERT_BREAKS("R6", 2, P + 1);
    begin_with(paired);
    sketch_both(sketch, START + LAG + 1, with(unicast, 0, C));
    ASSERT_BREAKS("R6", 2, P + 1);
}
END_TEST

START_TEST(r7_an_element_is_read_or_written)
{
    struct copy reply = {.source = 2, .from = B + 0x3ff0, .receivers = 1 << 4, .to = C, .words = 4};
    for (uint32_t start = P - 4; start <= P + 8 + SETTLE_CYCLES; start++) {
        if (start == P - 1 || start == P)
            continue; /* R5 */
        begin_with(unicast);
        sketch_both(sketch, start, reply);
        ASSERT_BREAKS_IF(start > P - 4 && start<P + 8 + SETTLE_CYCLES, "R7", 2, start> P ? start
                                                                                         : P);
    }
    reply.from += 16;
    begin_with(unicast);
    sketch_both(sketch, P + 1, reply);
    ASSERT_PASSES();
    reply.second_from = B + 0x1000;
    begin_with(unicast);
    sketch_both(sketch, P + 1, reply);
    ASSERT_BREAKS("R7", 2, P + 1);
}
END_TEST

START_TEST(r8_a_row_outlasts_its_work)
{
    begin_with(unicast);
    sketch->rows[2].cycles--;
    ASSERT_BREAKS("R8", 2, P + 8 + SETTLE_CYCLES - 1);
    begin(6);
    sketch->rows[0].sends[0] = (struct sketch_send){.items = 1, .sctl = 1, .address = A};
    sketch->rows[0].cycles = 5;
    ASSERT_BREAKS("R8", 0, 5);
}
END_TEST

START_TEST(r9_a_paired_message_borrows_a_lane)
{
    struct copy other = {.source = 1, .from = A, .receivers = 1 << 4, .to = B, .words = 4};
    for (uint32_t start = START - 4; start <= START + 8; start++) {
        begin_with(paired);
        sketch_both(sketch, start, other);
        ASSERT_BREAKS_IF(start > START - 4 && start < START + 8, "R9", 1, start);
    }
    begin_with(paired);
    sketch->rows[1].cycles--;
    ASSERT_BREAKS("R9", 1, START + 7);
    begin(5);
    sketch_message(sketch, START, with(paired, 4, B));
    ASSERT_BREAKS("R9", 4, START);
}
END_TEST

START_TEST(r9_both_tiles_of_a_pair_follow_the_protocol)
{
    begin_with(paired);
    sketch->rows[3].pics[P - 1] = 0;
    ASSERT_BREAKS("R9", 3, P - 1);
    begin_with(paired);
    sketch_pic(sketch, 2, P - 1, PIC_FORMAT + 2);
    ASSERT_BREAKS("R9", 2, P - 1);
    begin_with(paired);
    sketch->rows[2].pics[P - 1 + 8] = 0;
    ASSERT_BREAKS("R9", 2, P - 1 + 8);
    begin_with(paired);
    sketch_mux(sketch, 2, X + 8, MUX_NEUTRAL);
    ASSERT_BREAKS("R9", 2, X + 8);
    begin_with(paired);
    sketch_pic(sketch, 3, P + 1, B / 4 + 1);
    ASSERT_BREAKS("R9", 3, P + 1);
    begin_with(paired);
    sketch->rows[0].sends[START].sctl = SCTL_PAIRED + SCTL_BOTH;
    ASSERT_BREAKS("R9", 0, START);
    begin_with(paired);
    sketch->rows[2].muxes[X] = sketch->rows[2].muxes[X + 8] = 0;
    sketch_mux(sketch, 3, X, MUX_PAIRED + 2);
    sketch_mux(sketch, 3, X + 8, MUX_PAIRED + MUX_NEUTRAL);
    ASSERT_BREAKS("R9", 3, X);
}
END_TEST

/* `second` may be selected on `tile` `gap` cycles after `first` ends, and no sooner. */
static void assert_gap(struct copy first, struct copy second, uint32_t tile, uint32_t gap)
{
    for (uint32_t early = 0; early <= (gap > 0); early++) {
        uint32_t cycle = sketch_select_cycle(first, START, tile) + 8 + gap - early;
        begin_with(first);
        sketch_both(sketch, start_to_select(second, tile, cycle), second);
        ASSERT_BREAKS_IF(early, "R10", tile, cycle);
    }
}

START_TEST(r10_changes_of_width_take_time)
{
    struct copy to_late = with(unicast, 4, C);
    to_late.receivers = 1 << 3;
    assert_gap(unicast, with(unicast, 4, C), 2, 0);
    assert_gap(paired, with(paired, 4, C), 2, 0);
    assert_gap(unicast, with(paired, 4, C), 2, 1);
    assert_gap(paired, with(unicast, 4, C), 2, 1);
    begin_with(paired);
    sketch_both(sketch, start_to_select(to_late, 3, X + 8 + LAG), to_late);
    ASSERT_PASSES();
    begin_with(paired);
    sketch_both(sketch, start_to_select(to_late, 3, X + 8 + LAG - 2), to_late);
    ASSERT_BREAKS("R10", 3, X + 8 + LAG - 2);
}
END_TEST

START_TEST(r11_memory_ends_as_the_snapshot_says)
{
    begin_with(unicast);
    sketch->rows[0].sends[START].address += 4;
    ASSERT_BREAKS("R11", 2, P);
    begin_with(unicast);
    sketch_pic(sketch, 2, P, B / 4 - 1);
    ASSERT_BREAKS("R11", 2, P);
    begin_with(unicast);
    sketch_message(sketch, START + 8, unicast);
    ASSERT_BREAKS("R11", 2, P + 16 + SETTLE_CYCLES);
    begin(6);
    sketch_transfer(sketch, unicast);
    ASSERT_BREAKS("R11", 2, 0);
}
END_TEST

START_TEST(r11_allows_cutting_joining_widening_and_relaying)
{
    struct copy whole = {.from = A, .receivers = 3 << 2, .to = B, .words = 16};
    struct copy low = whole, high = whole, left = whole, right = whole;
    low.words = high.words = 8;
    high.from += 32;
    high.to += 32;
    left.receivers = 1 << 2;
    right.receivers = 1 << 3;
    struct copy relay = {.source = 2, .from = B, .receivers = 1 << 3, .to = B, .words = 16};
    const struct copy ways[][2] = {{whole}, {high, low}, {right, left}, {paired}, {left, relay}};
    for (size_t wanted = 0; wanted < 4; wanted++) {
        for (size_t sent = 0; sent < 5; sent++) {
            begin(6);
            for (uint32_t i = 0; i < 2; i++) {
                if (ways[wanted][i].words)
                    sketch_transfer(sketch, ways[wanted][i]);
                if (ways[sent][i].words)
                    sketch_message(sketch, START + 100 * i, ways[sent][i]);
            }
            ASSERT_PASSES();
        }
    }
}
END_TEST

START_TEST(r11_keeps_dependencies)
{
    struct copy forward = {.source = 2, .from = B, .receivers = 1 << 4, .to = C, .words = 8};
    for (uint32_t start = START + 1; start <= START + 101; start += 100) {
        /* The earlier start is after the first message's, but before its words arrive. */
        begin_with(unicast);
        sketch_both(sketch, start, forward);
        ASSERT_BREAKS_IF(start < P, "R11", 4, sketch_write_cycle(forward, start, 4));
        begin(6);
        sketch_both(sketch, start, forward);
        sketch_both(sketch, START, unicast);
        ASSERT_BREAKS_IF(start > P, "R11", 4, sketch_write_cycle(forward, start, 4));
    }
    begin_with(unicast);
    sketch_both(sketch, START - 50, with(unicast, 4, B + 28));
    ASSERT_BREAKS("R11", 2, P + 7);
}
END_TEST

/* Tile 2 sends from a Repeat source, through a cycle on which it has two controls. */
static void begin_repeat(void)
{
    struct copy shares_a_cycle = unicast;
    shares_a_cycle.words = LAG;
    begin_with(shares_a_cycle);
    sketch_both(
        sketch, P - 10,
        (struct copy){
            .source = 2, .from = A, .second_from = C, .receivers = 1, .to = B, .words = 20});
    word(0, 0);
    ck_assert_uint_eq(table->patch_starts[3], 2);
}

START_TEST(r11_lets_rows_write_scratch_and_nothing_beside_it)
{
    /* The last range is the write's own, and the others miss a word at one end, or all. */
    const struct scratch_range ranges[] = {{0, 0}, {C + 4, 64}, {C - 32, 60}, {C, 32}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        begin_with(unicast);
        sketch_message(sketch, 3 * START, (struct copy){1, A, 0, 1 << 2, C, 8, false});
        scratch = ranges[i];
        assert_contains(verdict(), i < 3 ? "R11" : "passed");
    }
}
END_TEST

START_TEST(r11_lets_rows_relay_through_scratch)
{
    for (uint32_t early = 0; early < 2; early++) {
        begin(6);
        scratch = (struct scratch_range){C, 64};
        sketch_transfer(sketch, unicast);
        sketch_message(sketch, 4 * START, (struct copy){0, A, 0, 1 << 4, C, 8, false});
        sketch_message(sketch, early ? START : 8 * START,
                       (struct copy){4, C, 0, 1 << 2, B, 8, false});
        assert_contains(verdict(), early ? "R11" : "passed");
    }
    /* One message may end in scratch, and only its other words count. */
    begin(6);
    scratch = (struct scratch_range){B + 32, 8};
    sketch_transfer(sketch, unicast);
    sketch_message(sketch, START, (struct copy){0, A, 0, 1 << 2, B, 10, false});
    ASSERT_PASSES();
}
END_TEST

START_TEST(r12_patches_move_sources_and_nothing_else)
{
    begin_repeat();
    ASSERT_PASSES();
    begin_repeat();
    table->patch_values[0] += 8;
    ASSERT_BREAKS("R12", 2, P - 10);
    begin_repeat();
    table->patch_values[1] += 1 << 21;
    ASSERT_BREAKS("R12", 2, P - 10);
    begin_repeat();
    table->patch_values[3] += 8;
    ASSERT_BREAKS("R12", 2, P - 1);
    begin_repeat();
    table->iterations = 1;
    ASSERT_BREAKS("R12", 2, 0);
    begin_repeat();
    table->patch_offsets[0] = table->patch_offsets[1] = 0;
    ASSERT_BREAKS("R12", 2, P + LAG + SETTLE_CYCLES);
    begin_repeat();
    table->patch_values[1] += 8;
    table->patch_values[3] += 8;
    assert_contains(verdict(), "R11: in iteration 1,");
}
END_TEST

START_TEST(a_table_makes_no_false_claim)
{
    begin_with(unicast);
    word(0, 0);
    table->tile_cycles[5] = 1;
    ASSERT_BREAKS("table", 5, 0);
    begin_with(unicast);
    word(0, 0);
    table->horizon++;
    ASSERT_BREAKS("table", 2, P + 8 + SETTLE_CYCLES);
}
END_TEST

START_TEST(a_base_serves_one_unicast)
{
    for (uint32_t flaw = 0; flaw < 4; flaw++) {
        struct copy copy = unicast;
        copy.receivers |= flaw == 1 ? 1 << 4 : 0;
        begin_with(copy);
        if (flaw == 2) {
            sketch_both(sketch, START + 8, with(unicast, 0, B + 32));
            sketch_pic(sketch, 2, P + 8, 8);
        }
        sketch_pic(sketch, 2, P, flaw == 3);
        word(0, 0);
        table->incoming_bases[2] = flaw == 3 ? B - 4 : B;
        assert_contains(verdict(), flaw ? "table: incoming base" : "passed");
    }
}
END_TEST

int main(void)
{
    return RUN_TESTS("verify rules", r1_only_instructions_and_one_return,
                     r1_accesses_stay_in_memory, r2_a_message_is_whole_and_heard,
                     r2_sctl_suits_the_receivers, r3_a_receiver_takes_the_whole_message,
                     r4_a_pointer_is_left_out_only_to_continue, r5_no_control_as_a_message_starts,
                     r6_only_unpaired_controls_share_a_cycle, r7_an_element_is_read_or_written,
                     r8_a_row_outlasts_its_work, r9_a_paired_message_borrows_a_lane,
                     r9_both_tiles_of_a_pair_follow_the_protocol, r10_changes_of_width_take_time,
                     r11_memory_ends_as_the_snapshot_says,
                     r11_allows_cutting_joining_widening_and_relaying, r11_keeps_dependencies,
                     r11_lets_rows_write_scratch_and_nothing_beside_it,
                     r11_lets_rows_relay_through_scratch, r12_patches_move_sources_and_nothing_else,
                     a_table_makes_no_false_claim, a_base_serves_one_unicast);
}
