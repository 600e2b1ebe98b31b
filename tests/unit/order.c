#include <stdlib.h>

#include "common/base/random.h"
#include "common/machine/geometry.h"
#include "common/schedule/schedule.h"
#include "common/snapshot/order.h"
#include "common/snapshot/transform.h"
#include "common/verify/verify.h"
#include "tests/support/phases.h"
#include "tests/support/scheduled.h"
#include "tests/support/suite.h"

enum { A = 0x50000, B = 0x60000, C = 0x80000, TILES = 6 };

static struct error error;
static const struct runner one_thread;

static struct phase *reordered(const struct phase *phase, const uint32_t *order)
{
    struct phase_builder builder = {.tile_count = phase->tile_count};
    struct destination room[MAX_TILES];
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        struct transfer_spec spec = phase_transfer_spec(phase, order[i], room);
        ck_assert(phase_builder_add(&builder, &spec, &error));
    }
    return finished_phase(&builder);
}

static struct phase *shuffled(const struct phase *phase, uint64_t *seed)
{
    uint32_t *order = calloc(phase->transfer_count, sizeof *order);
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        uint32_t other = random_below(seed, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    struct phase *result = reordered(phase, order);
    free(order);
    return result;
}

/* Takes over the reference. */
static struct hash canonical_hash(struct phase *phase)
{
    uint32_t *origins;
    struct phase *canonical = phase_canonical_order(phase, &origins, &error);
    struct phase *by_origins = reordered(phase, origins);
    struct hash hash = phase_hash(canonical);
    ck_assert(hash_equal(hash, phase_hash(by_origins)));
    free(origins);
    phase_release(by_origins);
    phase_release(canonical);
    phase_release(phase);
    return hash;
}

START_TEST(every_list_of_independent_transfers_gives_one_phase)
{
    uint64_t seed = 1;
    struct phase_list list =
        generated_phases((struct workload_options){.name = "mlp", .tile_count = 92, .seed = 3});
    for (size_t i = 0; i < list.count; i++) {
        struct phase *phase = list.items[i].phase;
        ck_assert(hash_equal(canonical_hash(shuffled(phase, &seed)),
                             canonical_hash(phase_retain(phase))));
    }
    phase_list_clear(&list);
}
END_TEST

static bool overlaps(uint32_t a, uint32_t a_words, uint32_t b, uint32_t b_words)
{
    return a < b + 4 * b_words && b < a + 4 * a_words;
}

/* By comparing every two unicasts. */
static bool has_dependency(const struct phase *phase)
{
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        uint32_t tile = phase->destination_tiles[i], address = phase->destination_addresses[i];
        uint32_t words = phase->transfers[i].words;
        for (uint32_t k = 0; k < phase->transfer_count; k++) {
            const struct transfer *other = &phase->transfers[k];
            if (k != i && phase->destination_tiles[k] == tile &&
                overlaps(address, words, phase->destination_addresses[k], other->words))
                return true;
            for (uint32_t turn = 0; other->source == tile && turn < phase->iterations; turn++)
                if (overlaps(address, words, phase_source_address(phase, other, turn),
                             other->words))
                    return true;
        }
    }
    return false;
}

/* A source for each tile, from the last down, each with a series of up to `longest` transfers. */
static struct phase *random_unicasts(uint64_t *seed, uint32_t longest, size_t iterations)
{
    struct phase_builder builder = {.tile_count = TILES};
    for (uint32_t source = TILES; source-- > 0;) {
        struct destination to = {(source + 1 + random_below(seed, 2)) % TILES,
                                 C + 16 * random_below(seed, 90)};
        for (uint32_t left = 1 + random_below(seed, longest); left > 0; left--) {
            uint32_t from[] = {C + 16 * random_below(seed, 90), C + 16 * random_below(seed, 90)};
            uint32_t words = 4 + 4 * random_below(seed, 8 / longest);
            struct transfer_spec spec = {source, words, false, iterations, 1, from, &to};
            ck_assert(phase_builder_add(&builder, &spec, &error));
            to.address += words * WORD_BYTES;
        }
    }
    return finished_phase(&builder);
}

START_TEST(a_phase_keeps_its_order_exactly_when_it_has_a_dependency)
{
    uint64_t seed = 2;
    uint32_t dependent = 0, rounds = 2000;
    for (uint32_t round = 0; round < rounds; round++) {
        struct phase *phase =
            round % 2 ? random_unicasts(&seed, 1, 2) : random_unicasts(&seed, 4, 1);
        struct phase *canonical = phase_canonical_order(phase, NULL, &error);
        ck_assert_int_eq(canonical == phase, has_dependency(phase));
        dependent += canonical == phase;
        phase_release(canonical);
        phase_release(phase);
    }
    ck_assert(dependent > rounds / 5 && dependent < rounds * 4 / 5);
}
END_TEST

static struct phase *to_a_pair(uint32_t from, uint32_t to, uint32_t words, bool paired)
{
    struct phase_builder builder = {.tile_count = TILES};
    struct transfer_spec spec = {
        0, words, paired, 1, 2, &from, (struct destination[]){{2, to}, {3, to}}};
    ck_assert_msg(phase_builder_add(&builder, &spec, &error), "%s", error.message);
    return finished_phase(&builder);
}

START_TEST(a_transfer_of_any_length_is_sent_with_no_pause)
{
    const uint32_t lengths[] = {MAX_ITEMS + 2, 2 * MAX_ITEMS, 3 * MAX_ITEMS - 1, 100000,
                                MAX_TRANSFER_WORDS};
    for (size_t i = 0; i < 2 * COUNT_OF(lengths); i++) {
        uint32_t words = lengths[i / 2], *origins;
        bool paired = i % 2 && words % 2 == 0;
        struct phase *phase = to_a_pair(MEMORY_START, MEMORY_END - 4 * words, words, paired);
        struct phase *cut = phase_canonical_order(phase, &origins, &error);
        ck_assert_uint_eq(origins[cut->transfer_count - 1], 0);
        struct row_table *table = scheduled_rows(cut, (struct schedule_options){0}, &one_thread);
        ck_assert_msg(verify_table(phase, table, &one_thread, &error), "%s", error.message);
        ck_assert_uint_le(table->horizon, (words >> paired) + MAX_ROUTE + MAX_LAG);
        phase->source_addresses[0] += 8;
        ck_assert(!verify_table(phase, table, &one_thread, &error));
        table_release(table);
        free(origins);
        phase_release(cut);
        phase_release(phase);
    }
}
END_TEST

/* Takes over the reference. */
static bool shape_survives_a_move_by_4(struct phase *phase, bool select_widths)
{
    struct phase *both[] = {phase, phase_relocate(phase, 4, &error)};
    struct hash names[2];
    for (size_t i = 0; i < 2; i++) {
        struct shape *shape = shape_create(both[i], &one_thread, &error);
        struct schedule_options options = {.select_widths = select_widths};
        ck_assert(shape_hash(shape, &options, &names[i], &error));
        shape_free(shape);
        phase_release(both[i]);
    }
    return hash_equal(names[0], names[1]);
}

START_TEST(alignment_is_part_of_a_shape_only_where_it_allows_pairing)
{
    ck_assert(shape_survives_a_move_by_4(to_a_pair(A, B, 64, false), false));
    ck_assert(!shape_survives_a_move_by_4(to_a_pair(A, B, 64, false), true));
    struct phase_builder builder = {.tile_count = TILES};
    add_unicast(&builder, 0, A, 2, B, 64);
    ck_assert(shape_survives_a_move_by_4(finished_phase(&builder), true));
}
END_TEST

START_TEST(a_phase_has_the_hash_that_release_0_1_0_gave_it)
{
    struct phase *phase = to_a_pair(A, B, MAX_ITEMS, true);
    ck_assert_uint_eq(phase_hash(phase).low, 0x6f5c7383fd320e8dU);
    phase_release(phase);
}
END_TEST

int main(void)
{
    return RUN_TESTS("order", every_list_of_independent_transfers_gives_one_phase,
                     a_phase_keeps_its_order_exactly_when_it_has_a_dependency,
                     a_transfer_of_any_length_is_sent_with_no_pause,
                     alignment_is_part_of_a_shape_only_where_it_allows_pairing,
                     a_phase_has_the_hash_that_release_0_1_0_gave_it);
}
