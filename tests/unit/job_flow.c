/* Sharing, cancelling, back-pressure and the memory budget. */
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/random.h"
#include "common/base/util.h"
#include "common/job/internal.h"
#include "common/snapshot/canonical.h"
#include "tests/support/job_rig.h"
#include "tests/support/phases.h"
#include "tests/support/suite.h"

START_TEST(only_the_first_of_equal_phases_is_computed)
{
    for (uint32_t workers = 1; workers <= 4; workers++) {
        struct rig rig;
        rig_open(&rig, workers);
        struct job_outcome *outcome = rig_outcome(SUBMIT(&rig, 20, 30, 20, 20, 30));
        for (uint32_t i = 0; i < 5; i++) {
            const struct phase_figures *figures = &outcome->phases[i].figures;
            ck_assert_uint_eq(figures->id, i);
            ck_assert_uint_eq(figures->reuse, i < 2 ? REUSE_NONE : REUSE_TABLE);
            ck_assert(hash_equal(figures->solution.table,
                                 outcome->phases[figures->transfers == 30].figures.solution.table));
        }
        ck_assert_uint_eq(rig.cache.searches, 2);
        job_outcome_free(outcome);
        rig_close(&rig);
    }
}

START_TEST(a_job_ends_only_after_its_commit_and_another_shares_it_meanwhile)
{
    struct rig rig;
    rig_open(&rig, 1);
    rig.cache.hold_writes = true;
    struct job *first = SUBMIT(&rig, 20);
    WAIT_UNTIL(rig.cache.writes == 1);
    struct job *second = SUBMIT(&rig, 20);
    WAIT_UNTIL(engine_load(rig.engine).joins == 1);
    ck_assert(job_poll(first, NULL) == JOB_WORKING && job_poll(second, NULL) == JOB_WORKING);
    memory_cache_commit(&rig.cache);
    struct phase_figures computed = rig_figures(first), shared = rig_figures(second);
    ck_assert(computed.reuse == REUSE_NONE && shared.reuse == REUSE_TABLE);
    ck_assert(hash_equal(computed.solution.table, shared.solution.table));
    ck_assert(rig.cache.searches == 1 && rig.cache.writes == 1);
    rig_close(&rig);
}

START_TEST(a_phase_outlives_its_job_while_another_wants_it)
{
    struct rig rig;
    rig_open(&rig, 1);
    rig.cache.leased_transfers = 20;
    struct job *first = SUBMIT(&rig, 20);
    WAIT_UNTIL(rig.cache.deferrals > 0);
    struct job *second = SUBMIT(&rig, 20);
    WAIT_UNTIL(engine_load(rig.engine).joins == 1);
    job_release(first);
    rig.cache.leased_transfers = 0;
    ck_assert_uint_eq(rig_figures(second).reuse, REUSE_TABLE);
    ck_assert_uint_eq(rig.cache.searches, 1);
    rig_close(&rig);
}

START_TEST(a_phase_that_nobody_wants_is_dropped)
{
    struct rig rig;
    rig_open(&rig, 2);
    rig.cache.leased_transfers = 20;
    struct job *job = SUBMIT(&rig, 20);
    WAIT_UNTIL(rig.cache.deferrals > 0);
    job_release(job);
    WAIT_UNTIL(engine_load(rig.engine).memory_bytes == 0);
    rig.cache.leased_transfers = 0;
    ck_assert_uint_eq(rig_figures(SUBMIT(&rig, 20)).reuse, REUSE_NONE);
    rig_close(&rig);
}

START_TEST(jobs_released_at_any_moment_leave_the_rest_right)
{
    struct rig rig;
    rig_open(&rig, 3);
    struct hash expected = rig_figures(SUBMIT(&rig, 40)).solution.table;
    uint64_t random = 1;
    for (uint32_t round = 0; round < 60; round++) {
        struct job *jobs[6];
        for (size_t i = 0; i < COUNT_OF(jobs); i++) {
            rig.options.pipeline = i < 4 ? PIPELINE_DAG : (enum pipeline)random_below(&random, 3);
            jobs[i] = SUBMIT(&rig, 40, 41 + round, 101 + round, 41 + round);
        }
        for (size_t i = 0; i < COUNT_OF(jobs); i++) {
            usleep(random_below(&random, 200));
            if (random_below(&random, 3))
                job_release(jobs[i]);
            else
                ck_assert(hash_equal(rig_figures(jobs[i]).solution.table, expected));
        }
    }
    rig_close(&rig);
}

START_TEST(a_small_job_ends_while_long_work_has_every_worker)
{
    struct rig rig;
    struct blocker blocker;
    rig_open(&rig, 1);
    rig_block_worker(&rig, &blocker);
    rig.options.iterations = 2;
    struct job *timed = SUBMIT(&rig, 20);
    rig.options.iterations = 0;
    ck_assert_uint_eq(rig_figures(SUBMIT(&rig, 20, 30)).reuse, REUSE_NONE);
    ck_assert_uint_eq(rig_figures(SUBMIT(&rig, 20, 30)).reuse, REUSE_TABLE);
    ck_assert_int_eq(job_poll(timed, NULL), JOB_WORKING);
    sem_post(&blocker.gate);
    rig_figures(timed);
    rig_close(&rig);
}

START_TEST(a_jobs_longest_phase_is_searched_first)
{
    struct rig rig;
    rig_open(&rig, 1);
    rig.options.pipeline = PIPELINE_PHASED; /* so that all are read before any starts */
    rig_figures(SUBMIT(&rig, 20, 50, 30, 40));
    ck_assert_mem_eq(rig.cache.searched, ((uint32_t[]){50, 40, 30, 20}), 4 * sizeof(uint32_t));
    rig_close(&rig);
}

START_TEST(remote_look_ups_overlap_and_hold_no_worker)
{
    struct rig rig;
    struct blocker blocker;
    rig_open(&rig, 1);
    struct hash cold = rig_figures(SUBMIT(&rig, 20)).solution.table;
    memory_cache_empty(&rig.cache, SHELF_PROBLEMS);
    memory_cache_empty(&rig.cache, SHELF_PLANS);
    memory_cache_hold_fetches(&rig.cache);
    struct job *job = SUBMIT(&rig, 20, 30, 50, 40);
    WAIT_UNTIL(rig.cache.fetch_count == 4);
    rig_block_worker(&rig, &blocker);
    memory_cache_answer_fetches(&rig.cache);
    sem_post(&blocker.gate);
    struct phase_figures figures = rig_figures(job);
    ck_assert(figures.origin == ORIGIN_REMOTE && hash_equal(figures.solution.table, cold));
    const uint32_t order[] = {20, 50, 40, 30};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        ck_assert_uint_eq(rig.cache.searched[i], order[i]);

    memory_cache_empty(&rig.cache, SHELF_PROBLEMS);
    memory_cache_empty(&rig.cache, SHELF_PLANS);
    job = SUBMIT(&rig, 20);
    WAIT_UNTIL(rig.cache.fetch_count == 1);
    job_release(job);
    memory_cache_answer_fetches(&rig.cache);
    rig_close(&rig);
}

START_TEST(a_hit_ends_while_searches_have_every_other_thread)
{
    struct rig rig;
    struct blocker worker, reserve;
    rig_open(&rig, 1);
    rig_figures(SUBMIT(&rig, 20));
    rig_block_worker(&rig, &worker);
    rig_block_worker(&rig, &reserve);
    struct job *miss = SUBMIT(&rig, 30);
    ck_assert_uint_eq(rig_figures(SUBMIT(&rig, 20)).reuse, REUSE_TABLE);
    ck_assert_int_eq(job_poll(miss, NULL), JOB_WORKING);
    sem_post(&worker.gate);
    sem_post(&reserve.gate);
    rig_figures(miss);
    rig_close(&rig);
}

static enum farm_answer (*ask_at_once)(void *context, struct farm_request *request);
static atomic_uint slow_asks;

/* Keeps the large phase's search from starting until the pool has told it to give way. */
static enum farm_answer ask_slowly(void *context, struct farm_request *request)
{
    const struct solver *solver = CONTAINER_OF(request, struct solver, farm);
    if (request->phase->transfer_count > 20) {
        slow_asks++;
        WAIT_UNTIL(runner_cancelled(&solver->problem.runner));
    }
    return ask_at_once(context, request);
}

START_TEST(a_search_that_gives_way_is_done_again_with_the_same_rows)
{
    struct rig rig;
    struct blocker worker;
    rig_open(&rig, 1);
    rig.options.schedule.effort = EFFORT_MAX;
    rig.options.no_cache = true;
    struct hash cold = rig_figures(SUBMIT(&rig, 100)).solution.table;
    rig.options.no_cache = false;
    ask_at_once = rig.cache.calls.farm_ask;
    rig.cache.calls.farm_ask = ask_slowly;
    rig_block_worker(&rig, &worker);
    struct job *neighbour = rig_start(&rig), *large = SUBMIT(&rig, 100);
    WAIT_UNTIL(slow_asks == 1);
    rig.options.schedule.effort = EFFORT_FAST;
    rig_figures(SUBMIT(&rig, 20));
    ck_assert(hash_equal(rig_figures(large).solution.table, cold));
    ck_assert_uint_eq(rig.cache.searches, 2);
    sem_post(&worker.gate);
    job_release(neighbour);
    rig_close(&rig);
}

static void post(void *semaphore)
{
    sem_post(semaphore);
}

static void *spaces(size_t size)
{
    void *bytes = malloc(size);
    ck_assert_ptr_nonnull(bytes);
    return memset(bytes, ' ', size);
}

START_TEST(a_full_job_holds_its_caller_back_and_wakes_it)
{
    struct rig rig;
    struct error error;
    struct blocker blocker;
    sem_t woken;
    sem_init(&woken, 0, 0);
    rig_open(&rig, 1);
    rig_block_worker(&rig, &blocker);
    struct job_setup setup = {.options = &rig.options, .wake = post, .context = &woken};
    struct job *job = job_start(rig.engine, &setup, &error);
    for (int megabytes = 0; job_poll(job, NULL) == JOB_HUNGRY; megabytes++) {
        ck_assert_int_lt(megabytes, 4);
        job_feed(job, spaces(1 << 20), 1 << 20);
    }
    sem_post(&blocker.gate);
    sem_wait(&woken);
    ck_assert_int_eq(job_poll(job, NULL), JOB_HUNGRY);
    job_feed(job, strdup("nonsense"), 8);
    job_end_input(job);
    sem_wait(&woken);
    rig_expect_failure(job, "line 1");
    rig_close(&rig);
}

START_TEST(past_the_memory_budget_jobs_wait_and_all_finish)
{
    struct rig rig;
    rig_open(&rig, 2);
    rig.options.want_tables = true;
    engine_set_memory_budget(rig.engine, 1);
    struct job *stalled = rig_start(&rig), *jobs[4];
    job_feed_phase(stalled, 0, rig_phase(10));
    for (uint32_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = SUBMIT(&rig, 20 + i, 30 + i, 40 + i, 50 + i);
    for (uint32_t i = 0; i < COUNT_OF(jobs); i++)
        ck_assert_uint_eq(rig_figures(jobs[i]).transfers, 20 + i);
    job_end_input(stalled);
    ck_assert_uint_eq(rig_figures(stalled).transfers, 10);
    struct engine_load load = engine_load(rig.engine);
    ck_assert(load.pauses > 0 && load.paused_jobs == 0);
    rig_close(&rig);
}

static void *copy_of(const void *bytes, size_t size)
{
    return memcpy(spaces(size), bytes, size);
}

/* The oldest job, whose one phase waits for another machine, and so keeps its turn to read. */
static struct job *start_unending_job(struct rig *rig, uint32_t transfers)
{
    rig->cache.leased_transfers = transfers;
    struct job *job = SUBMIT(rig, transfers);
    WAIT_UNTIL(rig->cache.deferrals > 0);
    return job;
}

START_TEST(past_the_budget_a_stored_phase_waits_half_read_and_a_small_job_does_not)
{
    enum { PART = 1024 };
    struct rig rig;
    rig_open(&rig, 2);
    struct job *oldest = start_unending_job(&rig, 3000), *job = rig_start(&rig);
    struct phase *phase = rig_phase(3001);
    engine_set_memory_budget(rig.engine, engine_load(rig.engine).memory_bytes);
    size_t total = phase_stored_size(phase), fed = 0;
    char *stored = spaces(total);
    phase_store(phase, stored);
    while (fed < total) {
        WAIT_UNTIL(job_poll(job, NULL) == JOB_HUNGRY || engine_load(rig.engine).paused_jobs);
        if (oldest && engine_load(rig.engine).paused_jobs) {
            ck_assert_uint_lt(fed, total / 4);
            ck_assert_uint_eq(rig_figures(SUBMIT(&rig, 21)).transfers, 21);
            job_release(oldest);
            oldest = NULL;
        }
        size_t size = total - fed < PART ? total - fed : PART;
        job_feed_stored(job, 0, total, copy_of(stored + fed, size), size);
        fed += size;
    }
    job_end_input(job);
    ck_assert_ptr_null(oldest);
    ck_assert_uint_eq(rig_figures(job).transfers, 3001);
    free(stored);
    phase_release(phase);
    rig_close(&rig);
}

START_TEST(phases_given_one_by_one_are_checked_as_a_snapshot_is)
{
    struct rig rig;
    rig_open(&rig, 2);
    struct job *job = rig_start(&rig);
    job_feed_phase(job, 7, rig_phase(1));
    job_feed_phase(job, 7, rig_phase(2));
    job_end_input(job);
    rig_expect_failure(job, "phase 7 is given twice");

    job = rig_start(&rig);
    job_feed_phase(job, 0, rig_phase(1));
    job_feed_phase(job, 1, finished_phase(&(struct phase_builder){.tile_count = 4}));
    rig_expect_failure(job, "phase 1: it has 4 tiles");

    job = rig_start(&rig);
    job_feed_phase(job, 0, rig_phase(1));
    job_feed(job, spaces(1), 1);
    rig_expect_failure(job, "not both");

    job = rig_start(&rig);
    job_feed_stored(job, 3, 64, spaces(64), 64);
    rig_expect_failure(job, "phase 3: ");

    rig.limits.transfers = 49;
    rig_expect_failure(SUBMIT(&rig, 20, 30), "max-transfers");
    rig.limits.phases = 2;
    rig_expect_failure(SUBMIT(&rig, 1, 2, 3), "max-phases");
    rig_close(&rig);
}

int main(void)
{
    return RUN_TESTS(
        "job flow", only_the_first_of_equal_phases_is_computed,
        a_job_ends_only_after_its_commit_and_another_shares_it_meanwhile,
        a_phase_outlives_its_job_while_another_wants_it, a_phase_that_nobody_wants_is_dropped,
        jobs_released_at_any_moment_leave_the_rest_right,
        a_small_job_ends_while_long_work_has_every_worker, a_jobs_longest_phase_is_searched_first,
        remote_look_ups_overlap_and_hold_no_worker,
        a_hit_ends_while_searches_have_every_other_thread,
        a_search_that_gives_way_is_done_again_with_the_same_rows,
        past_the_budget_a_stored_phase_waits_half_read_and_a_small_job_does_not,
        a_full_job_holds_its_caller_back_and_wakes_it,
        past_the_memory_budget_jobs_wait_and_all_finish,
        phases_given_one_by_one_are_checked_as_a_snapshot_is);
}
