/* What a job takes from a cache and a farm, and what it refuses to. */
#include <stdlib.h>
#include <string.h>

#include "common/base/hash_parts.h"
#include "common/base/random.h"
#include "common/snapshot/order.h"
#include "common/snapshot/writer.h"
#include "common/verify/verify.h"
#include "tests/support/job_rig.h"
#include "tests/support/phases.h"
#include "tests/support/suite.h"

static void forget_local(struct rig *rig, bool plans_too)
{
    memory_cache_empty(&rig->cache, SHELF_PROBLEMS);
    if (plans_too)
        memory_cache_empty(&rig->cache, SHELF_PLANS);
}

static void expect_source(struct job *job, enum reuse reuse, enum origin origin, struct hash table)
{
    struct phase_figures figures = rig_figures(job);
    ck_assert_uint_eq(figures.reuse, reuse);
    ck_assert_uint_eq(figures.origin, origin);
    ck_assert(hash_equal(figures.solution.table, table));
}

START_TEST(each_source_gives_the_rows_of_a_cold_run)
{
    struct rig rig;
    rig_open(&rig, 2);
    struct hash cold = rig_figures(SUBMIT(&rig, 60)).solution.table;
    expect_source(SUBMIT(&rig, 60), REUSE_TABLE, ORIGIN_LOCAL, cold);
    ck_assert_uint_eq(rig.cache.writes, 1);
    memory_cache_empty(&rig.cache, SHELF_TABLES);
    expect_source(SUBMIT(&rig, 60), REUSE_PLAN, ORIGIN_LOCAL, cold);
    forget_local(&rig, true);
    expect_source(SUBMIT(&rig, 60), REUSE_PLAN, ORIGIN_REMOTE, cold);
    forget_local(&rig, false);
    expect_source(SUBMIT(&rig, 60), REUSE_PLAN, ORIGIN_LOCAL, cold);
    ck_assert(rig.cache.searches == 1 && rig.cache.uploads == 1);
    rig_close(&rig);
}

START_TEST(no_cache_and_measuring_leave_the_cache_alone)
{
    struct rig rig;
    rig_open(&rig, 2);
    struct hash cold = rig_figures(SUBMIT(&rig, 60)).solution.table;
    rig.options.no_cache = true;
    expect_source(SUBMIT(&rig, 60, 61), REUSE_NONE, ORIGIN_NONE, cold);
    rig.options.no_cache = false;
    rig.options.iterations = 2;
    expect_source(SUBMIT(&rig, 60, 62), REUSE_NONE, ORIGIN_NONE, cold);
    rig.options.replay_cache = true;
    expect_source(SUBMIT(&rig, 60, 63), REUSE_PLAN, ORIGIN_NONE, cold);
    ck_assert(rig.cache.writes == 1 && rig.cache.searches == 1);
    rig_close(&rig);
}

START_TEST(each_option_that_changes_rows_has_its_own_key)
{
    struct rig rig;
    rig_open(&rig, 2);
    ck_assert_uint_eq(rig_figures(SUBMIT(&rig, 12)).reuse, REUSE_NONE);
    for (const struct job_option *option = job_option_table; option->field.key; option++) {
        if (option->effect != CHANGES_ROWS)
            continue;
        for (int64_t value = option->most; value >= option->least && value > option->most - 3;
             value--) {
            rig.options = job_default_options();
            if (value == field_number(&option->field, &rig.options))
                continue;
            field_set_number(&option->field, &rig.options, value);
            ck_assert_msg(rig_figures(SUBMIT(&rig, 12)).reuse == REUSE_NONE, "%s",
                          option->field.key);
        }
    }
    rig_close(&rig);
}

static void swap_newest_two(struct shelved *shelf)
{
    struct cache_bytes bytes = shelf->bytes;
    shelf->bytes = shelf->next->bytes;
    shelf->next->bytes = bytes;
}

START_TEST(the_plan_of_another_phase_is_rejected_and_replaced)
{
    struct rig rig;
    rig_open(&rig, 1);
    rig_figures(SUBMIT(&rig, 59));
    struct hash cold = rig_figures(SUBMIT(&rig, 60)).solution.table;
    swap_newest_two(rig.cache.shelves[SHELF_PLANS]);
    swap_newest_two(rig.cache.shelves[SHELF_FARM]);
    forget_local(&rig, false);
    expect_source(SUBMIT(&rig, 60), REUSE_NONE, ORIGIN_NONE, cold);
    ck_assert(rig.cache.local_rejections == 1 && rig.cache.farm_rejections == 1);
    forget_local(&rig, false);
    expect_source(SUBMIT(&rig, 60), REUSE_PLAN, ORIGIN_LOCAL, cold);
    forget_local(&rig, true);
    expect_source(SUBMIT(&rig, 60), REUSE_PLAN, ORIGIN_REMOTE, cold);
    rig_close(&rig);
}

START_TEST(a_damaged_plan_never_gives_wrong_rows)
{
    struct rig rig;
    struct error error;
    rig_open(&rig, 1);
    rig.options.want_tables = rig.options.want_phases = true;
    rig_figures(SUBMIT(&rig, 24));
    uint64_t random = 7;
    for (int round = 0; round < 300; round++) {
        struct cache_bytes plan = rig.cache.shelves[SHELF_FARM]->bytes;
        uint32_t bit = random_below(&random, (uint32_t)plan.size * 8);
        ((uint8_t *)plan.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        forget_local(&rig, true);
        struct job_outcome *outcome = rig_outcome(SUBMIT(&rig, 24));
        const struct phase_result *result = &outcome->phases[0];
        ck_assert(verify_table(result->phase, result->table, &(struct runner){0}, &error));
        job_outcome_free(outcome);
    }
    ck_assert_uint_gt(rig.cache.farm_rejections, 100);
    rig_close(&rig);
}

enum broken_option { WIDTHS, SCRATCH, KEEP_TRANSFERS, ROW_WORDS, BROKEN_OPTIONS };

/* Four senders to a pair of tiles or a lone one, which pairing helps; or traffic best cut up. */
static struct job *submit_flexible(struct rig *rig, enum broken_option broken)
{
    struct phase_builder builder = {.tile_count = 16};
    bool pairable = broken == WIDTHS || broken == SCRATCH;
    uint64_t random = 3;
    for (uint32_t i = 0; pairable && i < 4; i++) {
        const struct destination pair[] = {{0, 0x80000 + 4096 * i}, {1, 0x80000 + 4096 * i}};
        struct transfer_spec spec = {.source = 4 + 2 * i,
                                     .words = 1024,
                                     .source_count = 1,
                                     .source_addresses = (const uint32_t[]){0x50000},
                                     .destination_count = broken == WIDTHS ? 2 : 1,
                                     .destinations = pair};
        ck_assert(phase_builder_add(&builder, &spec, &(struct error){0}));
    }
    for (uint32_t i = 0; !pairable && i < 60; i++) {
        uint32_t source = random_below(&random, 16);
        add_unicast(&builder, source, 0x50000, (source + 1 + random_below(&random, 15)) % 16,
                    0x80000 + 4096 * i, 100 + random_below(&random, 900));
    }
    struct job *job = rig_start(rig);
    job_feed_phase(job, 0, finished_phase(&builder));
    job_end_input(job);
    return job;
}

/* Leaves one plan on the farm, made with `loose`, under the key of the rig's own options. */
static void plant_plan(struct rig *rig, struct job_options loose, enum broken_option broken)
{
    struct job_options strict = rig->options;
    struct cache_key key = rig->cache.shelves[SHELF_FARM]->key;
    memory_cache_empty(&rig->cache, SHELF_FARM);
    rig->options = loose;
    rig_figures(submit_flexible(rig, broken));
    rig->options = strict;
    rig->cache.shelves[SHELF_FARM]->key = key;
    forget_local(rig, true);
}

START_TEST(a_plan_that_breaks_an_option_is_refused_and_the_phase_computed)
{
    for (enum broken_option broken = 0; broken < BROKEN_OPTIONS; broken++) {
        struct rig rig;
        rig_open(&rig, 1);
        struct job_options loose = rig.options;
        loose.schedule.select_widths = broken == WIDTHS || broken == SCRATCH;
        if (broken == SCRATCH)
            loose.scratch = (struct scratch_range){0xc8000, 16384};
        rig.options.schedule.select_widths = broken == SCRATCH;
        rig.options.schedule.keep_transfers = broken == KEEP_TRANSFERS;
        if (broken == ROW_WORDS) {
            struct solution unlimited = rig_figures(submit_flexible(&rig, broken)).solution;
            rig.options.schedule.max_row_words = unlimited.maximum_row_words - 1;
            forget_local(&rig, true);
        }
        struct hash cold = rig_figures(submit_flexible(&rig, broken)).solution.table;
        plant_plan(&rig, loose, broken);
        expect_source(submit_flexible(&rig, broken), REUSE_NONE, ORIGIN_NONE, cold);
        ck_assert_uint_eq(rig.cache.farm_rejections, 1);
        rig_close(&rig);
    }
}

START_TEST(a_borrowed_plans_bounds_are_worked_out_here)
{
    struct rig rig;
    struct error error;
    rig_open(&rig, 1);
    rig.options.want_phases = true;
    struct job_outcome *outcome = rig_outcome(SUBMIT(&rig, 60));
    struct solution cold = outcome->phases[0].figures.solution;
    struct phase *ordered = phase_canonical_order(outcome->phases[0].phase, NULL, &error);
    struct cache_bytes stored = rig.cache.shelves[SHELF_FARM]->bytes;
    struct plan *plan = plan_load(stored.data, stored.size, ordered, &error);
    plan_set_figures(plan, &(struct plan_figures){.endpoint_bound = 1, .lower_bound = 999999});
    const void *bytes = plan_bytes(plan, &stored.size);
    memcpy(stored.data, bytes, stored.size);
    forget_local(&rig, true);
    struct phase_figures borrowed = rig_figures(SUBMIT(&rig, 60));
    ck_assert_uint_eq(borrowed.origin, ORIGIN_REMOTE);
    ck_assert_uint_eq(borrowed.solution.plan.endpoint_bound, cold.plan.endpoint_bound);
    ck_assert_uint_eq(borrowed.solution.plan.lower_bound, cold.plan.lower_bound);
    ck_assert_uint_eq(borrowed.solution.plan.initial_horizon, cold.horizon);
    plan_free(plan);
    phase_release(ordered);
    job_outcome_free(outcome);
    rig_close(&rig);
}

START_TEST(costs_come_with_no_rows_and_leave_the_cache_alone)
{
    struct rig rig;
    rig_open(&rig, 2);
    rig.options.cost_only = rig.options.want_tables = true;
    struct job_outcome *outcome = rig_outcome(SUBMIT(&rig, 60, 61, 60));
    ck_assert(rig.cache.writes == 0 && rig.cache.searches == 0);
    rig.options.cost_only = false;
    struct solution real = rig_figures(SUBMIT(&rig, 60)).solution;
    for (uint32_t i = 0; i < 3; i += 2) {
        const struct phase_figures *cost = &outcome->phases[i].figures;
        ck_assert_ptr_null(outcome->phases[i].table);
        ck_assert_int_le(abs((int)cost->solution.horizon - (int)real.horizon), 20);
        ck_assert_uint_eq(cost->solution.plan.lower_bound, real.plan.lower_bound);
        ck_assert(cost->estimated_row_words > real.row_words / 2 &&
                  cost->estimated_row_words < real.row_words * 2);
    }
    job_outcome_free(outcome);
    rig_close(&rig);
}

START_TEST(a_leased_phase_waits_while_the_others_are_taken)
{
    struct rig rig;
    struct job_progress progress;
    rig_open(&rig, 1);
    rig.cache.leased_transfers = 20;
    struct job *job = SUBMIT(&rig, 20, 21, 22);
    WAIT_UNTIL(job_poll(job, &progress) != JOB_WORKING || progress.phases_done == 2);
    ck_assert(job_poll(job, NULL) == JOB_WORKING && rig.cache.searches == 2);
    rig.cache.leased_transfers = 0;
    ck_assert_uint_eq(rig_figures(job).transfers, 20);
    rig_close(&rig);
}

START_TEST(a_failed_search_gives_up_its_lease)
{
    struct rig rig;
    rig_open(&rig, 1);
    rig.options.schedule.max_row_words = 1;
    rig_expect_failure(SUBMIT(&rig, 20), "phase 0: ");
    ck_assert(rig.cache.finishes == 1 && rig.cache.uploads == 0 && rig.cache.writes == 0);
    rig_close(&rig);
}

/* Phases 5, 6 and 7, of which the first and the last are equal. */
static struct cache_bytes snapshot_text(void)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    struct snapshot_writer writer = snapshot_write_begin(file, 3, 8);
    for (uint32_t id = 5; id <= 7; id++) {
        struct phase *phase = rig_phase(20 + id % 2);
        snapshot_write_phase(&writer, id, phase);
        phase_release(phase);
    }
    snapshot_write_end(&writer);
    fclose(file);
    return (struct cache_bytes){text, size};
}

/* `lie` is added to the hash that is offered. */
static struct job_outcome *submit_file(struct rig *rig, uint64_t lie, bool expect_hit)
{
    struct cache_bytes text = snapshot_text();
    struct hash hash = hash_part(text.data, text.size);
    hash.low += lie;
    struct job *job = rig_start(rig);
    job_offer_file(job, hash);
    WAIT_UNTIL(job_poll(job, NULL) != JOB_WORKING);
    ck_assert_int_eq(job_poll(job, NULL), expect_hit ? JOB_DONE : JOB_HUNGRY);
    job_feed(job, text.data, text.size);
    job_end_input(job);
    return rig_outcome(job);
}

START_TEST(a_whole_file_hits_with_the_same_figures_and_tables)
{
    struct rig rig;
    rig_open(&rig, 2);
    rig.options.want_tables = true;
    struct job_outcome *cold = submit_file(&rig, 0, false), *hit = submit_file(&rig, 0, true);
    ck_assert_mem_eq(&cold->figures, &hit->figures, sizeof cold->figures);
    for (uint32_t i = 0; i < 3; i++) {
        const struct phase_figures *a = &cold->phases[i].figures, *b = &hit->phases[i].figures;
        ck_assert_mem_eq(a, b, offsetof(struct phase_figures, footprint_ns));
        ck_assert_mem_eq(&a->solution, &b->solution, sizeof a->solution);
        ck_assert(hash_equal(table_hash(hit->phases[i].table), a->solution.table));
        ck_assert(b->reuse == REUSE_TABLE && b->origin == ORIGIN_LOCAL);
    }
    job_outcome_free(cold);
    job_outcome_free(hit);
    rig_close(&rig);
}

START_TEST(a_file_hits_only_under_its_true_hash_and_options_and_while_its_problems_do)
{
    struct rig rig;
    rig_open(&rig, 2);
    job_outcome_free(submit_file(&rig, 1, false));
    job_outcome_free(submit_file(&rig, 1, false));
    job_outcome_free(submit_file(&rig, 0, true));
    forget_local(&rig, true);
    job_outcome_free(submit_file(&rig, 0, false));
    rig.options.first_iteration_only = true;
    job_outcome_free(submit_file(&rig, 0, false));
    rig.options.phase_ids = (const uint32_t[]){7, 5};
    rig.options.phase_id_count = 2;
    job_outcome_free(submit_file(&rig, 0, false));
    rig.options.phase_ids = (const uint32_t[]){5, 7, 5};
    rig.options.phase_id_count = 3;
    job_outcome_free(submit_file(&rig, 0, true));
    rig_close(&rig);
}

int main(void)
{
    return RUN_TESTS(
        "job cache", each_source_gives_the_rows_of_a_cold_run,
        no_cache_and_measuring_leave_the_cache_alone, each_option_that_changes_rows_has_its_own_key,
        the_plan_of_another_phase_is_rejected_and_replaced, a_damaged_plan_never_gives_wrong_rows,
        a_plan_that_breaks_an_option_is_refused_and_the_phase_computed,
        a_borrowed_plans_bounds_are_worked_out_here,
        costs_come_with_no_rows_and_leave_the_cache_alone,
        a_leased_phase_waits_while_the_others_are_taken, a_failed_search_gives_up_its_lease,
        a_whole_file_hits_with_the_same_figures_and_tables,
        a_file_hits_only_under_its_true_hash_and_options_and_while_its_problems_do);
}
