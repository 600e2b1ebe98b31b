/* A job's life: its start, its verdict and its end. */
#include "common/job/internal.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_JOB_BYTES = 4 << 20, SMALL_JOB_DESTINATIONS = 20000 };

int compare_phase_ids(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

/* Sorted and without repeats, so that one selection has one key however it was spelt. */
static bool copy_selection(struct job_options *to, const struct job_options *from)
{
    to->phase_ids = NULL;
    to->phase_id_count = 0;
    if (from->phase_id_count == 0)
        return true;
    uint32_t *ids = calloc(from->phase_id_count, sizeof *ids);
    if (!ids)
        return false;
    memcpy(ids, from->phase_ids, from->phase_id_count * sizeof *ids);
    qsort(ids, from->phase_id_count, sizeof *ids, compare_phase_ids);
    for (uint32_t i = 0; i < from->phase_id_count; i++)
        if (i == 0 || ids[i] != ids[i - 1])
            ids[to->phase_id_count++] = ids[i];
    to->phase_ids = ids;
    return true;
}

static bool set_up(struct job *job, const struct job_setup *setup)
{
    struct pool *pool = job->engine->pool;
    intake_init(&job->intake);
    STAILQ_INIT(&job->works);
    job->finish.run = finish_run;
    job->limits = setup->limits ? *setup->limits : (struct snapshot_limits)SNAPSHOT_DEFAULT_LIMITS;
    if (setup->cache && job->policy.uses_cache) {
        job->cache_calls = *setup->cache;
        job->cache = &job->cache_calls;
    }
    job->reading = pool_queue_open(pool);
    job->solving = pool_queue_open(pool);
    job->tracer = setup->options->want_trace ? tracer_create(pool) : NULL;
    return copy_selection(&job->options, setup->options) && job->reading && job->solving &&
           (job->tracer || !setup->options->want_trace);
}

struct job *job_start(struct engine *engine, const struct job_setup *setup, struct error *error)
{
    if (!job_options_check(setup->options, error))
        return NULL;
    struct job *job = malloc(sizeof *job);
    if (!job) {
        error_no_memory(error);
        return NULL;
    }
    *job = (struct job){.engine = engine,
                        .options = *setup->options,
                        .policy = job_policy_of(setup->options),
                        .references = 1,
                        .wake = setup->wake,
                        .context = setup->context,
                        .verdict = JOB_WORKING};
    bool ready = set_up(job, setup);
    job_lock(job);
    TAILQ_INSERT_TAIL(&engine->jobs, job, link);
    job_unlock(job);
    if (ready)
        return job;
    job_release(job);
    error_no_memory(error);
    return NULL;
}

void job_charge_locked(struct job *job, size_t *charged, size_t bytes)
{
    job->charged += bytes - *charged;
    job->engine->load.memory_bytes += bytes - *charged;
    *charged = bytes;
}

static void destroy(struct job *job)
{
    struct engine *engine = job->engine;
    intake_clear(&job->intake);
    source_clear(&job->source);
    works_free(job);
    job_outcome_free(job->outcome);
    tracer_free(job->tracer);
    pool_queue_close(job->reading);
    pool_queue_close(job->solving);
    free((void *)job->options.phase_ids);

    pthread_mutex_lock(&engine->lock);
    engine->load.memory_bytes -= job->charged;
    TAILQ_REMOVE(&engine->jobs, job, link);
    if (TAILQ_EMPTY(&engine->jobs))
        pthread_cond_signal(&engine->no_jobs);
    pthread_mutex_unlock(&engine->lock);
    free(job);
}

void job_drop(struct job *job)
{
    job_lock(job);
    bool last = --job->references == 0;
    job_unlock(job);
    if (last)
        destroy(job);
}

void job_wake_locked(const struct job *job)
{
    if (job->wake)
        job->wake(job->context);
}

/*
 * Until a job has shown itself to be large, its tasks need not wait for another job's long ones.
 * A job that is alone has only its own to wait for, and keeps to the number of workers.
 */
void job_submit_locked(const struct job *job, struct pool_queue *queue, struct pool_task *task)
{
    bool alone = TAILQ_FIRST(&job->engine->jobs) == job && !TAILQ_NEXT(job, link);
    task->brief = !alone && job->policy.may_use_reserves &&
                  job->progress.bytes_read <= SMALL_JOB_BYTES &&
                  job->destinations <= SMALL_JOB_DESTINATIONS;
    pool_submit(queue, task);
}

static void stop_locked(struct job *job)
{
    if (job->stopped)
        return;
    job->stopped = true;
    if (job->progress.phases_done == job->progress.phases_read)
        return;
    for (struct phase_task *work = STAILQ_FIRST(&job->works); work; work = STAILQ_NEXT(work, link))
        if (work->flight)
            flight_abandon_locked(work->flight);
    work_advance_locked(job);
}

void job_fail(struct job *job, const struct error *error)
{
    job_lock(job);
    if (job->verdict == JOB_WORKING) {
        job->verdict = JOB_FAILED;
        job->error = *error;
        stop_locked(job);
        job_wake_locked(job);
    }
    job_unlock(job);
}

void job_succeed(struct job *job)
{
    struct error error;
    if (!tracer_deliver(job->tracer, job->outcome)) {
        error_no_memory(&error);
        job_fail(job, &error);
    }
    job_lock(job);
    if (job->verdict == JOB_WORKING) {
        job->verdict = JOB_DONE;
        job->progress.phases_read = job->progress.phases_done = job->outcome->figures.phase_count;
        job->progress.all_read = true;
        stop_locked(job);
        job_wake_locked(job);
    }
    job_unlock(job);
}

enum job_state job_poll(struct job *job, struct job_progress *progress)
{
    const struct intake *intake = &job->intake;
    job_lock(job);
    enum job_state state = job->verdict;
    if (state == JOB_WORKING && !intake->ended && !intake->full && !intake->offered)
        state = JOB_HUNGRY;
    if (progress)
        *progress = job->progress;
    job_unlock(job);
    return state;
}

struct job_outcome *job_take_outcome(struct job *job)
{
    struct job_outcome *outcome = job->outcome;
    job->outcome = NULL;
    return outcome;
}

const struct error *job_error(const struct job *job)
{
    return &job->error;
}

void job_release(struct job *job)
{
    if (!job)
        return;
    job_lock(job);
    job->wake = NULL;
    stop_locked(job);
    job_unlock(job);
    job_drop(job);
}
