/* Building, hashing, storing, transforming and generating phases. */
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/machine/memory.h"
#include "common/snapshot/canonical.h"
#include "common/snapshot/transform.h"
#include "tests/support/phases.h"
#include "tests/support/suite.h"

static struct hash hash_of(uint32_t tile_count, const struct transfer_spec *spec)
{
    struct phase_builder builder = {.tile_count = tile_count};
    struct error error;
    ck_assert_msg(phase_builder_add(&builder, spec, &error), "%s", error.message);
    struct phase *phase = finished_phase(&builder);
    struct hash hash = phase_hash(phase);
    phase_release(phase);
    return hash;
}

START_TEST(the_hash_covers_all_but_the_order_of_destinations)
{
    const uint32_t sources[] = {0x80000, 0x80000}, other_source = 0x80008;
    const struct destination to[] = {{2, 0x90000}, {3, 0xa0000}},
                             reversed[] = {{3, 0xa0000}, {2, 0x90000}},
                             crossed[] = {{3, 0x90000}, {2, 0xa0000}},
                             elsewhere[] = {{2, 0x90000}, {4, 0xa0000}};
    const struct transfer_spec first = {0, 8, false, 1, 2, sources, to};
    const struct transfer_spec others[] = {
        {1, 8, false, 1, 2, sources, to},      {0, 6, false, 1, 2, sources, to},
        {0, 8, true, 1, 2, sources, to},       {0, 8, false, 2, 2, sources, to},
        {0, 8, false, 1, 1, sources, to},      {0, 8, false, 1, 2, &other_source, to},
        {0, 8, false, 1, 2, sources, crossed}, {0, 8, false, 1, 2, sources, elsewhere},
    };
    struct hash hash = hash_of(8, &first);
    ck_assert(hash_equal(
        hash, hash_of(8, &(struct transfer_spec){0, 8, false, 1, 2, sources, reversed})));
    ck_assert(!hash_equal(hash, hash_of(9, &first)));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!hash_equal(hash, hash_of(8, &others[i])), "change %zu", i);
}
END_TEST

START_TEST(a_refused_transfer_leaves_the_builder_as_it_was)
{
    struct phase_builder builder = {.tile_count = 2};
    struct error error;
    add_unicast(&builder, 0, MEMORY_START, 1, MEMORY_END - 4 * MAX_ITEMS, MAX_ITEMS);
    ck_assert(!phase_builder_add(&builder, &(struct transfer_spec){0}, &error));
    assert_contains(error.message, "transfer 1: words 0");
    struct phase *phase = finished_phase(&builder);
    ck_assert_uint_eq(phase->transfer_count, 1);
    ck_assert_uint_eq(phase->iterations, 1);
    phase_release(phase);
}
END_TEST

/* These bytes are released, so they must load for ever. */
START_TEST(format_1_loads)
{
    const uint32_t words[] = {0x48505358, 1,       4,       1, 3,       8, 1,      2,
                              2,          0x80000, 0x80040, 1, 0x90000, 0, 0xa0000};
    const uint32_t sources[] = {0x80000, 0x80040};
    const struct destination to[] = {{0, 0xa0000}, {1, 0x90000}};
    struct error error;
    struct phase *phase = phase_load(words, sizeof words, NULL, &error);
    ck_assert(hash_equal(phase_hash(phase),
                         hash_of(4, &(struct transfer_spec){3, 8, true, 2, 2, sources, to})));
    phase_release(phase);

    struct snapshot_limits limits = SNAPSHOT_DEFAULT_LIMITS;
    limits.destinations = 1;
    ck_assert_ptr_null(phase_load(words, sizeof words, &limits, &error));
    assert_contains(error.message, "max-destinations");
}
END_TEST

START_TEST(stored_phases_load_only_whole_and_unchanged)
{
    struct phase_list list = generated_phases((struct workload_options){"random", 16, 40, 3, 0});
    const struct phase *phase = list.items[0].phase;
    struct error error;
    size_t size = phase_stored_size(phase);
    unsigned char *block = calloc(size + 2, 1), *bytes = block + 1;
    phase_store(phase, bytes);
    for (size_t given = 0; given <= size + 1; given++) {
        struct phase *loaded = phase_load(bytes, given, NULL, &error);
        ck_assert(given == size ? hash_equal(phase_hash(loaded), phase_hash(phase)) : !loaded);
        phase_release(loaded);
    }
    for (size_t bit = 0; bit < size * 8; bit++) {
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
        struct phase *loaded = phase_load(bytes, size, NULL, &error);
        ck_assert(!loaded || !hash_equal(phase_hash(loaded), phase_hash(phase)));
        phase_release(loaded);
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
    free(block);
    phase_list_clear(&list);
}
END_TEST

START_TEST(transforms_move_and_trim_addresses)
{
    const uint32_t sources[] = {0x80000, 0x90000}, moved_sources[] = {0x7f000, 0x8f000};
    const struct destination to = {1, 0xa0000}, moved_to = {1, 0x9f000};
    struct phase_builder builder = {.tile_count = 2};
    struct error error;
    ck_assert(phase_builder_add(&builder, &(struct transfer_spec){0, 8, false, 2, 1, sources, &to},
                                &error));
    struct phase *phase = finished_phase(&builder);

    struct phase *first = phase_first_iteration(phase, &error);
    ck_assert(hash_equal(phase_hash(first),
                         hash_of(2, &(struct transfer_spec){0, 8, false, 1, 1, sources, &to})));
    ck_assert_uint_eq(first->iterations, 1);
    struct phase *moved = phase_relocate(phase, -0x1000, &error);
    ck_assert(hash_equal(
        phase_hash(moved),
        hash_of(2, &(struct transfer_spec){0, 8, false, 2, 1, moved_sources, &moved_to})));

    ck_assert_ptr_null(phase_relocate(phase, 2, &error));
    assert_contains(error.message,
                    "moved by 2 bytes: transfer 0: source address 524290 is misaligned");
    ck_assert_ptr_null(phase_relocate(phase, 0x48000, &error));
    assert_contains(error.message, "destination address 950272 is out of range");
    ck_assert_ptr_null(phase_relocate(phase, INT64_C(1) << 32, &error));
    phase_release(moved);
    phase_release(first);
    phase_release(phase);
}
END_TEST

static uint32_t total_transfers(const struct phase_list *list)
{
    uint32_t total = 0;
    for (size_t i = 0; i < list->count; i++)
        total += list->items[i].phase->transfer_count;
    return total;
}

START_TEST(workloads_come_in_any_size)
{
    static const uint32_t tile_counts[] = {2, 3, 7, 64, 365, MAX_TILES}, sizes[] = {1, 50, 4000};
    uint64_t seed = 0;
    for (const struct workload *workload = workloads; workload->name; workload++)
        for (size_t i = 0; i < COUNT_OF(tile_counts) * COUNT_OF(sizes); i++, seed++) {
            uint32_t size = sizes[i % COUNT_OF(sizes)];
            struct phase_list list = generated_phases((struct workload_options){
                workload->name, tile_counts[i / COUNT_OF(sizes)], size, seed % 2 ? 5 : 1, seed});
            ck_assert_uint_ge(total_transfers(&list), size * 2 / 3);
            ck_assert_uint_le(total_transfers(&list), size * 4 / 3 + 5);
            phase_list_clear(&list);
        }
}
END_TEST

START_TEST(the_seed_decides_a_workload)
{
    for (const struct workload *workload = workloads; workload->name; workload++) {
        struct workload_options options = {workload->name, 200, 2000, 1, 1};
        struct phase_list first = generated_phases(options), again = generated_phases(options);
        options.seed++;
        struct phase_list other = generated_phases(options);
        assert_same_phases(&first, &again);
        bool differs = false;
        for (size_t i = 0; i < first.count; i++)
            differs |=
                !hash_equal(phase_hash(first.items[i].phase), phase_hash(other.items[i].phase));
        ck_assert_msg(differs, "%s", workload->name);
        phase_list_clear(&first);
        phase_list_clear(&again);
        phase_list_clear(&other);
    }
}
END_TEST

START_TEST(each_link_of_a_chain_reads_what_the_last_wrote)
{
    struct phase_list list = generated_phases((struct workload_options){"chain", 3, 30000, 1, 0});
    const struct phase *phase = list.items[0].phase;
    uint32_t broken = 0;
    for (uint32_t i = 1; i < phase->transfer_count; i++)
        broken += phase->transfers[i].source != phase->destination_tiles[i - 1] ||
                  phase->source_addresses[i] != phase->destination_addresses[i - 1];
    ck_assert_uint_eq(broken, 0);
    phase_list_clear(&list);
}
END_TEST

int main(void)
{
    return RUN_TESTS("phase", the_hash_covers_all_but_the_order_of_destinations,
                     a_refused_transfer_leaves_the_builder_as_it_was, format_1_loads,
                     stored_phases_load_only_whole_and_unchanged,
                     transforms_move_and_trim_addresses, workloads_come_in_any_size,
                     the_seed_decides_a_workload, each_link_of_a_chain_reads_what_the_last_wrote);
}
