/* The vector path and the portable one give one verdict, on sound rows and on spoilt ones. */
#include <stdlib.h>
#include <string.h>

#include "common/base/cpu.h"
#include "common/base/random.h"
#include "common/verify/plain_row.h"
#include "common/verify/verify.h"
#include "tests/support/phases.h"
#include "tests/support/random_phase.h"
#include "tests/support/scheduled.h"
#include "tests/support/suite.h"

static const struct runner one_thread;
static const struct schedule_options fast = {.effort = EFFORT_FAST};

static bool same_items(const void *a, const void *b, size_t size)
{
    return !size || memcmp(a, b, size) == 0;
}

static bool same_timelines(const struct timeline *a, const struct timeline *b)
{
    for (uint32_t tile = 0; tile < a->table->tile_count; tile++) {
        const struct tile_timeline *left = &a->tiles[tile], *right = &b->tiles[tile];
        if (left->send_count != right->send_count || left->receive_count != right->receive_count ||
            left->read_elements != right->read_elements ||
            !same_items(left->sends, right->sends, left->send_count * sizeof(struct send)) ||
            !same_items(left->receives, right->receives,
                        left->receive_count * sizeof(struct receive)))
            return false;
    }
    return true;
}

/* All that comes after decoding is the same code on both paths. Returns whether the rows decode. */
static bool assert_paths_agree(const struct row_table *table)
{
    struct error errors[2] = {0};
    struct timeline *timelines[2];
    for (size_t i = 0; i < 2; i++) {
        cpu_forbid_vectors(i == 0);
        timelines[i] = timeline_decode(table, &one_thread, &errors[i]);
    }
    bool decoded = timelines[0];
    if (strcmp(errors[0].message, errors[1].message) != 0)
        ck_abort_msg("portable: '%s'; vectors: '%s'", errors[0].message, errors[1].message);
    if (decoded && !same_timelines(timelines[0], timelines[1]))
        ck_abort_msg("the timelines differ");
    timeline_free(timelines[0]);
    timeline_free(timelines[1]);
    return decoded;
}

/* A row's claims follow its words, so that it is not refused for them alone. */
static void restate_cycles(struct row_table *table, uint32_t offset)
{
    uint32_t tile = 0, cycles = 0;
    while (table->row_starts[tile + 1] <= offset)
        tile++;
    for (uint32_t at = table->row_starts[tile], end = table->row_starts[tile + 1]; at < end;) {
        struct instruction next = instruction_decode(table->words + at, end - at);
        cycles += next.cycles;
        at += next.size;
    }
    table->tile_cycles[tile] = cycles;
}

static void spoil_and_compare(const struct phase *phase, uint64_t seed, uint32_t rounds,
                              uint32_t *decoded)
{
    struct error error;
    struct row_table *table = scheduled_rows(phase, fast, &one_thread);
    cpu_forbid_vectors(true);
    ck_assert_msg(verify_table(phase, table, &one_thread, &error), "%s", error.message);
    ck_assert(assert_paths_agree(table));
    uint32_t count = table->row_starts[table->tile_count];
    for (uint32_t round = 0; round < rounds; round++) {
        uint32_t offset = random_below(&seed, count), word = table->words[offset];
        if (round % 4)
            table->words[offset] ^= 1U << random_below(&seed, 32);
        else
            table->words[offset] = table->words[random_below(&seed, count)];
        restate_cycles(table, offset);
        *decoded += assert_paths_agree(table);
        table->words[offset] = word;
        restate_cycles(table, offset);
    }
    table_release(table);
}

/* The same transfers as plain rows carry them: at one width, and with no Repeat. */
static struct phase *plain_phase(const struct phase *phase)
{
    struct error error;
    struct phase_builder builder = {.tile_count = phase->tile_count};
    struct destination room[MAX_TILES];
    for (uint32_t i = 0; i < phase->transfer_count; i++) {
        struct transfer_spec spec = phase_transfer_spec(phase, i, room);
        spec.paired = false;
        spec.source_count = 1;
        ck_assert(phase_builder_add(&builder, &spec, &error));
    }
    return finished_phase(&builder);
}

START_TEST(both_paths_decode_alike)
{
    uint32_t decoded = 0, phases = 150, rounds = 200;
    for (uint64_t seed = 0; seed < phases; seed++) {
        struct phase *phase = random_phase(seed), *plain = plain_phase(phase);
        spoil_and_compare(seed % 5 ? plain : phase, seed, rounds, &decoded);
        phase_release(plain);
        phase_release(phase);
    }
    ck_assert(decoded > phases * rounds / 10 && decoded < phases * rounds * 9 / 10);
}
END_TEST

/* Otherwise the test above would compare the portable path with itself. */
START_TEST(vectors_take_every_sound_plain_row)
{
    cpu_forbid_vectors(false);
    for (uint64_t seed = 0; cpu_has_vectors() && seed < 50; seed++) {
        struct phase *phase = random_phase(seed), *plain = plain_phase(phase);
        struct row_table *table = scheduled_rows(plain, fast, &one_thread);
        struct plain_reader *reader = plain_reader_create(table, table_figures(table).row_words);
        for (uint32_t tile = 0; tile < table->tile_count; tile++) {
            struct tile_timeline timeline = {.site = tile_site(tile)};
            ck_assert(plain_row_read(
                reader, &(struct row){.table = table, .tile = tile, .timeline = &timeline}));
            free(timeline.sends);
            free(timeline.receives);
        }
        plain_reader_free(reader);
        table_release(table);
        phase_release(plain);
        phase_release(phase);
    }
}
END_TEST

int main(void)
{
    return RUN_TESTS("verify vectors", both_paths_decode_alike, vectors_take_every_sound_plain_row);
}
