/*
 * Every record in each release's cache (tests/fixtures), through today's readers. A new scheduler
 * looks most of them up under other keys, so no job would notice if they could not be read.
 */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/job/records.h"
#include "common/snapshot/reader.h"
#include "common/table/stored.h"
#include "common/verify/verify.h"
#include "daemon/cache/writer.h"
#include "tests/support/phases.h"
#include "tests/support/scratch_store.h"
#include "tests/support/suite.h"

struct release {
    struct scratch_store scratch;
    struct phase_list phases;
};

typedef void record_check(const struct release *release, struct cache_key key,
                          struct cache_bytes value);

static void read_phases(struct release *release, const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", folder, name);
    FILE *file = fopen(path, "re");
    ck_assert_msg(file, "%s: %m", path);
    struct error error;
    struct snapshot_options options = {.sink = phase_list_add, .context = &release->phases};
    ck_assert_msg(snapshot_read_file(file, &options, NULL, &error), "%s", error.message);
    fclose(file);
}

static size_t check_release(const char *folder, enum store_kind kind, record_check *check)
{
    struct release release = {0};
    read_phases(&release, folder, "snapshot.json");
    read_phases(&release, folder, "wide.json");
    scratch_store_create(&release.scratch);
    scratch_store_unpack(&release.scratch, folder);
    struct store *store = scratch_store_open(&release.scratch, 1 << 24);
    size_t count = 0;
    struct store_walk walk = {.next.kind = kind};
    for (struct store_name name; store_walk_next(store, &walk, &name); count++) {
        struct cache_bytes value;
        ck_assert(store_get(store, &name, &value));
        check(&release, name.key, value);
        free(value.data);
    }
    scratch_store_remove(&release.scratch);
    phase_list_clear(&release.phases);
    return count;
}

static void check_releases(enum store_kind kind, record_check *check, size_t least_count)
{
    glob_t folders;
    ck_assert_int_eq(glob("tests/fixtures/[0-9]*/", 0, NULL, &folders), 0);
    for (size_t i = 0; i < folders.gl_pathc; i++)
        ck_assert_uint_ge(check_release(folders.gl_pathv[i], kind, check), least_count);
    globfree(&folders);
}

static struct row_table *loaded_table(struct cache_bytes value)
{
    struct error error;
    struct row_table *table = table_load(value.data, value.size, &error);
    ck_assert_msg(table, "%s", error.message);
    return table;
}

static void check_table(const struct release *release, struct cache_key key,
                        struct cache_bytes value)
{
    struct row_table *table = loaded_table(value);
    ck_assert(hash_equal(table_hash(table), key.subject));
    bool right = false;
    struct error error;
    for (size_t i = 0; !right && i < release->phases.count; i++)
        right = verify_table(release->phases.items[i].phase, table, &(struct runner){0}, &error);
    ck_assert(right);
    table_release(table);
}

START_TEST(tables_keep_their_hash_and_verify)
{
    check_releases(STORE_TABLES, check_table, 5);
}
END_TEST

static void check_solution(const struct release *release, struct cache_key key,
                           struct cache_bytes value)
{
    struct solution solution;
    ck_assert(solution_load(value.data, value.size, &solution));
    struct store_name name = table_name(solution.table, cache_key_user(&key));
    struct cache_bytes stored;
    ck_assert(store_get(release->scratch.store, &name, &stored));
    struct row_table *table = loaded_table(stored);
    struct table_figures figures = table_figures(table);
    ck_assert_uint_eq(solution.horizon, table->horizon);
    ck_assert_uint_eq(solution.row_words, figures.row_words);
    ck_assert_uint_eq(solution.maximum_row_words, figures.maximum_row_words);
    ck_assert_uint_eq(solution.patch_words, figures.patch_words);
    ck_assert(solution.plan.lower_bound > 0 && solution.plan.lower_bound <= solution.horizon);
    ck_assert(solution.cost_ns > 0 && solution.plan.strategy[0]);
    table_release(table);
    free(stored.data);
}

START_TEST(solutions_describe_their_tables)
{
    check_releases(STORE_PROBLEMS, check_solution, 9);
}
END_TEST

static void check_file(const struct release *release, struct cache_key key,
                       struct cache_bytes value)
{
    (void)key;
    struct job_figures figures;
    ck_assert(file_figures_load(value.data, value.size, &figures));
    const struct listed_phase *listed = release->phases.items;
    const struct listed_phase *end = listed + release->phases.count;
    while (listed < end && listed->phase->tile_count != figures.tile_count)
        listed++;
    ck_assert(figures.phase_count > 0 && figures.phase_count <= end - listed);
    for (uint32_t i = 0; i < figures.phase_count; i++) {
        struct file_entry entry = file_entry_load(value.data, value.size, i);
        ck_assert_uint_eq(entry.id, listed[i].id);
        ck_assert_uint_eq(entry.transfers, listed[i].phase->transfer_count);
        ck_assert_uint_eq(entry.destinations, listed[i].phase->destination_count);
        ck_assert_uint_eq(entry.first_equal, i);
    }
}

START_TEST(file_records_describe_their_snapshots)
{
    check_releases(STORE_FILES, check_file, 3);
}
END_TEST

static bool plan_serves(struct cache_bytes value, const struct phase *phase)
{
    struct error error;
    struct runner runner = {0};
    struct plan *plan = plan_load(value.data, value.size, phase, &error);
    struct row_table *table = plan ? plan_encode(plan, phase, &runner, &error) : NULL;
    bool right = table && verify_table(phase, table, &runner, &error);
    table_release(table);
    plan_free(plan);
    return right;
}

static void check_plan(const struct release *release, struct cache_key key,
                       struct cache_bytes value)
{
    (void)key;
    bool serves = false;
    for (size_t i = 0; !serves && i < release->phases.count; i++)
        serves = plan_serves(value, release->phases.items[i].phase);
    ck_assert(serves);
}

START_TEST(plans_encode_to_rows_that_verify)
{
    check_releases(STORE_PLANS, check_plan, 9);
}
END_TEST

int main(void)
{
    return RUN_TESTS("released", tables_keep_their_hash_and_verify, solutions_describe_their_tables,
                     file_records_describe_their_snapshots, plans_encode_to_rows_that_verify);
}
