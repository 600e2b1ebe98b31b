#include "tests/support/job_rig.h"

#include "tests/support/phases.h"
#include "tests/support/suite.h"

void rig_open(struct rig *rig, uint32_t workers)
{
    struct error error;
    *rig = (struct rig){.engine = engine_create(workers, &error),
                        .options = job_default_options(),
                        .limits = SNAPSHOT_DEFAULT_LIMITS};
    ck_assert_ptr_nonnull(rig->engine);
    memory_cache_init(&rig->cache);
}

void rig_close(struct rig *rig)
{
    WAIT_UNTIL(engine_load(rig->engine).memory_bytes == 0);
    engine_free(rig->engine);
    ck_assert_uint_eq(rig->cache.finishes, rig->cache.searches);
    memory_cache_clear(&rig->cache);
}

struct phase *rig_phase(uint32_t transfers)
{
    struct phase_builder builder = {.tile_count = 8};
    for (uint32_t i = 0; i < transfers; i++)
        add_unicast(&builder, i % 8, 0x50000 + 64 * i, (i % 8 + 1 + i / 8 % 7) % 8,
                    0x80000 + 64 * i, 1 + i % 13);
    return finished_phase(&builder);
}

struct job *rig_start(struct rig *rig)
{
    struct error error;
    struct job_setup setup = {.options = &rig->options,
                              .limits = &rig->limits,
                              .cache = &rig->cache.calls,
                              .user = rig->user};
    struct job *job = job_start(rig->engine, &setup, &error);
    ck_assert_msg(job, "%s", error.message);
    return job;
}

struct job *rig_submit(struct rig *rig, const uint32_t *transfers)
{
    struct job *job = rig_start(rig);
    for (uint32_t id = 0; transfers[id]; id++)
        job_feed_phase(job, id, rig_phase(transfers[id]));
    job_end_input(job);
    return job;
}

struct job_outcome *rig_outcome(struct job *job)
{
    WAIT_UNTIL(job_poll(job, NULL) != JOB_WORKING);
    ck_assert_msg(job_poll(job, NULL) == JOB_DONE, "%s", job_error(job)->message);
    struct job_outcome *outcome = job_take_outcome(job);
    job_release(job);
    return outcome;
}

struct phase_figures rig_figures(struct job *job)
{
    struct job_outcome *outcome = rig_outcome(job);
    struct phase_figures figures = outcome->phases[0].figures;
    job_outcome_free(outcome);
    return figures;
}

void rig_expect_failure(struct job *job, const char *message)
{
    WAIT_UNTIL(job_poll(job, NULL) >= JOB_DONE);
    ck_assert_int_eq(job_poll(job, NULL), JOB_FAILED);
    assert_contains(job_error(job)->message, message);
    job_release(job);
}

static void block(struct pool_task *task)
{
    struct blocker *blocker = (struct blocker *)task;
    sem_post(&blocker->started);
    sem_wait(&blocker->gate);
}

void rig_block_worker(struct rig *rig, struct blocker *blocker)
{
    *blocker = (struct blocker){.task.run = block};
    struct pool *pool = engine_pool(rig->engine);
    blocker->task.urgent = rig->blockers++ >= pool_load(pool).workers;
    sem_init(&blocker->started, 0, 0);
    sem_init(&blocker->gate, 0, 0);
    struct pool_queue *queue = pool_queue_open(pool);
    pool_submit(queue, &blocker->task);
    pool_queue_close(queue);
    sem_wait(&blocker->started);
}
