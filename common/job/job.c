/* A job's life: its start, what its caller sees of it, and its end. */
#include "common/job/internal.h"

#include <stdlib.h>
#include <string.h>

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
    STAILQ_INIT(&job->phases);
    job->finish = (struct pool_task){.run = finish_run, .kind = TASK_LOOK_UP};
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

static void destroy(struct job *job)
{
    struct engine *engine = job->engine;
    intake_clear(&job->intake);
    source_clear(&job->source);
    phase_tasks_free(job);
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
                        .user = setup->user,
                        .destroy = destroy,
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
    job_stop_locked(job);
    job_unlock(job);
    job_drop(job);
}
