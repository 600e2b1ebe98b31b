/* Keys and stored records: as release 0.1.0 has them, and as a later release may. */
#include <stdlib.h>
#include <string.h>

#include "common/base/bytes.h"
#include "common/base/hash_parts.h"
#include "common/job/key.h"
#include "common/job/records.h"
#include "tests/support/suite.h"

static const struct hash subject = {1, 2};

START_TEST(the_first_options_keep_their_bits)
{
    struct schedule_options options = job_default_options().schedule;
    ck_assert_uint_eq(shape_key(subject, &options).options, 1);
    options.effort = EFFORT_MAX;
    options.objective = OBJECTIVE_SIZE;
    options.select_widths = options.untuned = true;
    options.max_row_words = 9;
    struct cache_key key = problem_key(subject, &options, 0);
    ck_assert(hash_equal(key.subject, subject) && key.version == SCHEDULER_VERSION);
    ck_assert_uint_eq(key.options, 0x900000512);
}

START_TEST(a_files_key_has_every_option_that_changes_a_result_and_no_other)
{
    const struct job_options defaults = job_default_options();
    struct cache_key plain = file_key(subject, &defaults, 0);
    uint64_t parts[] = {1, 1, 0, hash_part(NULL, 0).low};
    ck_assert(hash_equal(plain.subject, subject) && plain.options == HASH_OF_PARTS(parts).low);
    for (const struct job_option *option = job_option_table; option->field.key; option++) {
        struct job_options options = defaults;
        ((char *)&options)[option->field.offset] ^= 1;
        struct cache_key key = file_key(subject, &options, 0);
        bool same = memcmp(&key, &plain, sizeof key) == 0;
        ck_assert_msg(same == (option->effect == CHANGES_NO_RESULT), "%s", option->field.key);
    }
}

START_TEST(a_solution_is_stored_as_it_first_was_and_may_have_grown)
{
    uint32_t words[30] = {1, 0, 2, 0, 3, 0, 4, 5, 6, 7, 8, 0, 9, 10, 11, 12, 'a', [24] = 13};
    struct solution solution;
    ck_assert(!solution_load(words, 95, &solution));
    for (size_t size = 96; size <= sizeof words; size += 24) {
        ck_assert(solution_load(words, size, &solution));
        ck_assert(hash_equal(solution.table, subject) && solution.cost_ns == 3);
        ck_assert(solution.horizon == 4 && solution.row_words == 5);
        ck_assert(solution.maximum_row_words == 6 && solution.patch_words == 7);
        ck_assert(solution.first_activity_span == 8 && solution.plan.initial_horizon == 9);
        ck_assert(solution.plan.improvements == 10 && solution.plan.endpoint_bound == 11);
        ck_assert(solution.plan.lower_bound == 12 && strcmp(solution.plan.strategy, "a") == 0);
    }
    char stored[SOLUTION_RECORD_SIZE];
    solution_store(&solution, stored);
    ck_assert_mem_eq(stored, words, 96);
}

/* 8 tiles and 2 phases, with the ids 5 and 6. */
static const uint32_t first_record[] = {8,  2,  100, 0, 200, 0, 300, 0, 1, 0,  2,  0,  5, 20,
                                        21, 22, 0,   0, 1,   0, 2,   0, 6, 20, 21, 22, 0, 0};

static struct file_entry check_first_parts(const void *record, size_t size)
{
    struct job_figures figures;
    ck_assert(file_figures_load(record, size, &figures));
    ck_assert(figures.tile_count == 8 && figures.phase_count == 2);
    ck_assert(figures.estimated_table_bytes == 100 && figures.unshared_table_bytes == 200);
    ck_assert_uint_eq(figures.table_bytes, 300);
    struct file_entry entry = file_entry_load(record, size, 1);
    ck_assert(hash_equal(entry.phase, subject) && entry.id == 6 && entry.transfers == 20);
    ck_assert(entry.destinations == 21 && entry.estimated_row_bytes == 22 && !entry.first_equal);
    return entry;
}

START_TEST(a_files_record_reads_as_it_first_was_and_after_growing)
{
    ck_assert_uint_eq(check_first_parts(first_record, sizeof first_record).repeat_iterations, 0);

    enum { LATER_FIGURES = 400, LATER_ENTRY = 800 };
    char later[sizeof first_record + 8 + LATER_FIGURES + 2 * (size_t)LATER_ENTRY] = {0};
    char *rests = mempcpy(later, first_record, sizeof first_record);
    rests = store_words(rests, (uint32_t[]){LATER_FIGURES, LATER_ENTRY}, 2);
    rests[LATER_FIGURES + LATER_ENTRY] = 7;
    ck_assert_uint_eq(check_first_parts(later, sizeof later).repeat_iterations, 7);
}

START_TEST(a_files_record_reads_back_whole_or_not_at_all)
{
    struct job_figures figures;
    ck_assert(file_figures_load(first_record, sizeof first_record, &figures));
    size_t size = file_record_size(2);
    char *record = malloc(size);
    file_figures_store(&figures, record);
    for (uint32_t i = 0; i < 2; i++) {
        struct file_entry entry = file_entry_load(first_record, sizeof first_record, i);
        entry.label[0] = (char)('a' + i);
        file_entry_store(&entry, i, record);
    }
    ck_assert_mem_eq(record, first_record, sizeof first_record);
    ck_assert_int_eq(check_first_parts(record, size).label[0], 'b');
    for (size_t cut = 0; cut < size; cut++)
        ck_assert(file_figures_load(record, cut, &figures) == (cut == sizeof first_record));
    free(record);
}

int main(void)
{
    return RUN_TESTS("job records", the_first_options_keep_their_bits,
                     a_files_key_has_every_option_that_changes_a_result_and_no_other,
                     a_solution_is_stored_as_it_first_was_and_may_have_grown,
                     a_files_record_reads_as_it_first_was_and_after_growing,
                     a_files_record_reads_back_whole_or_not_at_all);
}
