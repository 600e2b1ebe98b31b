/* The estimates of docs/formats.md, and the measured table size. */
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/machine/instruction.h"
#include "common/table/footprint.h"
#include "tests/support/phases.h"
#include "tests/support/suite.h"

static struct table_bytes add(struct footprint_sum *sum, struct footprint *footprint)
{
    struct error error;
    ck_assert(footprint_sum_add(sum, footprint, &error));
    free(footprint);
    return footprint_sum_result(sum);
}

static struct footprint *estimate(struct phase_builder *builder)
{
    struct error error;
    struct phase *phase = finished_phase(builder);
    struct footprint *footprint = footprint_estimate(phase, &error);
    phase_release(phase);
    return footprint;
}

static uint32_t row_bytes(struct phase_builder *builder)
{
    struct footprint *footprint = estimate(builder);
    uint32_t bytes = footprint->maximum_row_bytes;
    free(footprint);
    return bytes;
}

START_TEST(rows_are_estimated_from_sends_and_resets)
{
    struct phase_builder builder = {.tile_count = 8};
    ck_assert_uint_eq(row_bytes(&builder), 8);
    for (uint32_t words = 64; words <= 65; words++) {
        for (uint32_t tile = 1; tile <= 4; tile++)
            add_unicast(&builder, 0, 0x80000, tile, 0x90000, words);
        ck_assert_uint_eq(row_bytes(&builder), words == 64 ? 8 + 4 * 8 : 8 + 4 * 12);
    }
    for (uint32_t stride = 32; stride <= 36; stride += 4) {
        for (uint32_t tile = 1; tile <= 4; tile++)
            add_unicast(&builder, tile, 0x80000, 0, 0x90000 + tile * stride, 8);
        ck_assert_uint_eq(row_bytes(&builder), stride == 32 ? 48 : 8 + 4 * 12);
    }
}
END_TEST

START_TEST(equal_sequences_share_wherever_they_are_in_memory)
{
    static const uint64_t shared[] = {24, 40, 48, 56};
    struct error error;
    struct footprint_sum *sum = footprint_sum_create(&error);
    struct phase_builder builder = {.tile_count = 3};
    for (uint32_t i = 0; i < COUNT_OF(shared); i++) {
        add_unicast(&builder, 0, 0x80000 + 64 * i, 1, 0x90000 + 64 * i, 8);
        struct table_bytes bytes = add(sum, estimate(&builder));
        ck_assert_uint_eq(bytes.shared, shared[i]);
        ck_assert_uint_eq(bytes.unshared, 24 * (i + 1));
    }
    add_unicast(&builder, 2, 0x80000, 1, 0x90000, 8);
    ck_assert_uint_eq(add(sum, estimate(&builder)).shared, 56 + 24);
    add(sum, estimate(&builder));
    struct table_bytes with_idle_phases = add(sum, estimate(&builder));
    ck_assert_uint_eq(with_idle_phases.shared, 80 + 8);
    ck_assert_uint_eq(with_idle_phases.unshared, 5 * 24 + 2 * 8);
    footprint_sum_free(sum);
}
END_TEST

START_TEST(a_repeat_sender_does_not_share)
{
    const uint32_t sources[] = {0x80000, 0x90000};
    struct error error;
    struct footprint_sum *sum = footprint_sum_create(&error);
    for (uint32_t use = 1; use <= 4; use++) {
        struct phase_builder builder = {.tile_count = 5};
        for (uint32_t tile = 1; tile <= 4; tile++) {
            const struct destination to = {tile, 0x80000};
            ck_assert(phase_builder_add(
                &builder, &(struct transfer_spec){0, 8, false, 2, 1, sources, &to}, &error));
        }
        ck_assert_uint_eq(add(sum, estimate(&builder)).shared, 40 * use);
    }
    footprint_sum_free(sum);
}
END_TEST

enum { ROW_WORDS = 16, ROW_BYTES = 4 * ROW_WORDS };

/* One row, with five address words: one of each kind. */
static struct footprint *measure(uint32_t address, uint32_t mux, uint32_t patches)
{
    const uint32_t words[ROW_WORDS] = {
        word_send(9, address, 1),
        word_sendpic_mux(9, 3),
        word_sendpicp(9, address + 18, 1),
        word_sendpicp_controls(mux, address),
        word_sendpic_pic(9, address),
        word_sendpic_pic(9, PIC_FORMAT + 1),
        word_sendoff(4096, 1),
        word_delaypic(128, address),
        word_delaypic(9, PIC_FORMAT + 2),
        word_delayxpic(9, 7),
        word_delay(9),
        word_delay(9),
        word_delay(9),
        word_delay(9),
        word_delay(9),
        OP_RETURN,
    };
    struct row_table *table = table_create(1, 1, ROW_WORDS, patches);
    table->row_starts[0] = table->patch_starts[0] = 0;
    table->row_starts[1] = ROW_WORDS;
    table->patch_starts[1] = patches;
    memcpy(table->words, words, sizeof words);
    struct error error;
    struct footprint *footprint = footprint_measure(table, &error);
    table_release(table);
    return footprint;
}

START_TEST(real_rows_share_when_only_addresses_differ)
{
    struct error error;
    struct footprint_sum *sum = footprint_sum_create(&error);
    ck_assert_uint_eq(add(sum, measure(0x20000, 5, 0)).shared, ROW_BYTES);
    ck_assert_uint_eq(add(sum, measure(0x39f00, 5, 0)).shared, ROW_BYTES + 64);
    ck_assert_uint_eq(add(sum, measure(0x13001, 5, 0)).shared, ROW_BYTES + 64 + 24);
    ck_assert_uint_eq(add(sum, measure(0x20000, 5, 1)).shared, 2 * ROW_BYTES + 88);
    ck_assert_uint_eq(add(sum, measure(0x20000, 6, 0)).shared, 3 * ROW_BYTES + 88);
    ck_assert_uint_eq(footprint_sum_result(sum).unshared, 5 * ROW_BYTES);
    ck_assert_uint_eq(footprint_sum_tile(sum, 0).patches, WORD_BYTES);
    ck_assert_uint_eq(footprint_sum_fullest_tile(sum), 0);
    footprint_sum_free(sum);
}
END_TEST

int main(void)
{
    return RUN_TESTS("footprint", rows_are_estimated_from_sends_and_resets,
                     equal_sequences_share_wherever_they_are_in_memory,
                     a_repeat_sender_does_not_share, real_rows_share_when_only_addresses_differ);
}
