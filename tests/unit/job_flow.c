/* Sharing, cancelling, back-pressure and the memory budget. */
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/random.h"
#include "common/base/util.h"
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

struct blocker {
    struct pool_task task;
    sem_t started, gate;
};

static void block(struct pool_task *task)
{
    struct blocker *blocker = (struct blocker *)task;
    sem_post(&blocker->started);
    sem_wait(&blocker->gate);
}

/* Takes up the one worker until the gate is posted. */
static void block_worker(struct rig *rig, struct blocker *blocker)
{
    *blocker = (struct blocker){.task.run = block};
    sem_init(&blocker->started, 0, 0);
    sem_init(&blocker->gate, 0, 0);
    struct pool_queue *queue = pool_queue_open(engine_pool(rig->engine));
    pool_submit(queue, &blocker->task);
    pool_queue_close(queue);
    sem_wait(&blocker->started);
}

START_TEST(a_small_job_ends_while_long_work_has_every_worker)
{
    struct rig rig;
    struct blocker blocker;
    rig_open(&rig, 1);
    block_worker(&rig, &blocker);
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
    block_worker(&rig, &blocker);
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
    return RUN_TESTS("job flow", only_the_first_of_equal_phases_is_computed,
                     a_job_ends_only_after_its_commit_and_another_shares_it_meanwhile,
                     a_phase_outlives_its_job_while_another_wants_it,
                     a_phase_that_nobody_wants_is_dropped,
                     jobs_released_at_any_moment_leave_the_rest_right,
                     a_small_job_ends_while_long_work_has_every_worker,
                     a_full_job_holds_its_caller_back_and_wakes_it,
                     past_the_memory_budget_jobs_wait_and_all_finish,
                     phases_given_one_by_one_are_checked_as_a_snapshot_is);
}
