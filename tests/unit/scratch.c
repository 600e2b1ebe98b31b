#include <stdlib.h>

#include "common/snapshot/canonical.h"
#include "common/snapshot/scratch.h"
#include "common/snapshot/transform.h"
#include "tests/support/phases.h"
#include "tests/support/suite.h"

enum { A = 0x50000, B = 0x60000, C = 0x90000 };

static struct error error;

/* Transfer 1 reads 8 words at A, then at C, on tile 0, and writes them at B on tile 2. */
static struct phase *sample(void)
{
    struct phase_builder builder = {.tile_count = 4};
    add_unicast(&builder, 3, MEMORY_START, 1, MEMORY_START, 1);
    struct transfer_spec spec = {.words = 8,
                                 .source_count = 2,
                                 .source_addresses = (uint32_t[]){A, C},
                                 .destination_count = 1,
                                 .destinations = &(struct destination){2, B}};
    ck_assert(phase_builder_add(&builder, &spec, &error));
    return finished_phase(&builder);
}

START_TEST(a_range_is_parsed_or_refused_with_its_cause)
{
    struct scratch_range range;
    ck_assert(scratch_parse("0xC8000:131072", &range, &error));
    ck_assert(range.address == 0xc8000 && range.bytes == 131072);
    ck_assert(scratch_parse("0819200:0X10", &range, &error));
    ck_assert(range.address == 819200 && range.bytes == 16);
    static const char *const bad[][2] = {
        {"", "ADDRESS:BYTES"},
        {"0xc8000", "ADDRESS:BYTES"},
        {"0xc8000:", "ADDRESS:BYTES"},
        {"0xc8000:-4", "ADDRESS:BYTES"},
        {"0xc8000:4q", "ADDRESS:BYTES"},
        {"0x1000c8000:4", "ADDRESS:BYTES"},
        {"0xc8000:131076", "not within tile memory"},
        {"0xc8000:0xfffffffc", "not within tile memory"},
        {"0:4", "not within tile memory"},
        {"0xc8002:4", "misaligned"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ck_assert_msg(!scratch_parse(bad[i][0], &range, &error), "%s", bad[i][0]);
        assert_contains(error.message, bad[i][1]);
    }
}
END_TEST

START_TEST(a_transfer_that_touches_it_is_named)
{
    struct phase *phase = sample();
    ck_assert(!phase_with_scratch(phase, (struct scratch_range){B + 28, 4}, &error));
    assert_contains(error.message, "transfer 1 writes 8 words at 0x60000 on tile 2");
    ck_assert(!phase_with_scratch(phase, (struct scratch_range){C - 4, 8}, &error));
    assert_contains(error.message, "transfer 1 reads 8 words at 0x90000 on tile 0");
    struct scratch_range ranges[] = {{B, 32}, {A, 32}, {B + 32, 4}, {0}};
    struct phase *fits = phase_with_tile_scratch(phase, ranges, &error);
    ck_assert(fits);
    ck_assert(!phase_relocate(fits, 4, &error));
    assert_contains(error.message, "touches scratch");
    phase_release(phase);
    phase_release(fits);
}
END_TEST

START_TEST(it_is_hashed_only_when_present_and_is_stored)
{
    struct phase *phase = sample();
    struct phase *with = phase_with_scratch(phase, (struct scratch_range){0xc8000, 64}, &error);
    struct phase *other = phase_with_scratch(with, (struct scratch_range){0xc8000, 68}, &error);
    struct phase *empty = phase_with_scratch(with, (struct scratch_range){0xc8000, 0}, &error);
    ck_assert(hash_equal(phase_hash(phase), phase_hash(empty)));
    ck_assert(!hash_equal(phase_hash(phase), phase_hash(with)));
    ck_assert(!hash_equal(phase_hash(other), phase_hash(with)));

    size_t size = phase_stored_size(with);
    void *bytes = malloc(size);
    phase_store(with, bytes);
    struct phase *loaded = phase_load(bytes, size, NULL, &error);
    ck_assert(loaded && hash_equal(phase_hash(loaded), phase_hash(with)));
    for (size_t cut = 0; cut < size; cut++)
        ck_assert(!phase_load(bytes, cut, NULL, &error));
    struct phase *first = phase_first_iteration(with, &error);
    ck_assert_uint_eq(phase_scratch(first, 3).bytes, 64);
    free(bytes);
    struct phase *all[] = {phase, with, other, empty, loaded, first};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        phase_release(all[i]);
}
END_TEST

int main(void)
{
    return RUN_TESTS("scratch", a_range_is_parsed_or_refused_with_its_cause,
                     a_transfer_that_touches_it_is_named,
                     it_is_hashed_only_when_present_and_is_stored);
}
