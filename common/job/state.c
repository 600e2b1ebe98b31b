/*
 * What every part of a job shares: its references, its verdict, and which of its tasks start when.
 *
 * Pipelines other than the default hold tasks back, and let them go in waves: all at once for
 * `phased`, where a task comes back after each stage, and one at a time for `separate`.
 */
#include "common/job/internal.h"

#include <assert.h>

#include "common/base/clock.h"

/* A longer search would lose too much if it had to give way, so it waits for a worker. */
enum { LONGEST_URGENT_MS = 2000 };

void job_drop(struct job *job)
{
    job_lock(job);
    assert(job->references > 0);
    bool last = --job->references == 0;
    job_unlock(job);
    if (last)
        job->destroy(job);
}

void job_wake_locked(const struct job *job)
{
    if (job->wake)
        job->wake(job->context);
}

/* A job that is alone has only its own tasks to wait for, and keeps to the number of workers. */
void job_submit_locked(const struct job *job, struct pool_queue *queue, struct pool_task *task)
{
    bool alone = TAILQ_FIRST(&job->engine->jobs) == job && !TAILQ_NEXT(job, link);
    bool lengthy = task->kind == TASK_SEARCH && task->cost_ns > LONGEST_URGENT_MS * NS_PER_MS;
    task->urgent = job->policy.may_use_reserves && !alone && !lengthy;
    pool_submit(queue, task);
}

void job_submit(const struct job *job, struct pool_task *task)
{
    job_lock(job);
    job_submit_locked(job, job->solving, task);
    job_unlock(job);
}

void job_hold_locked(struct job *job, struct pool_task *task)
{
    task->next = NULL;
    if (job->held)
        job->last_held->next = task;
    else
        job->held = task;
    job->last_held = task;
}

static void start_wave_locked(struct job *job)
{
    do {
        struct pool_task *task = job->held;
        job->held = task->next;
        job->wave++;
        job_submit_locked(job, job->solving, task);
    } while (job->held && job->policy.stage_by_stage);
}

void job_advance_locked(struct job *job)
{
    const struct job_progress *progress = &job->progress;
    assert(progress->phases_done <= progress->phases_read);
    if (job->held && job->wave == 0 && (progress->all_read || job->stopped))
        start_wave_locked(job);
    if (progress->all_read && progress->phases_done == progress->phases_read && !job->stopped) {
        job->references++;
        job_submit_locked(job, job->solving, &job->finish);
    }
}

void job_stop_locked(struct job *job)
{
    if (job->stopped)
        return;
    job->stopped = true;
    if (job->progress.phases_done == job->progress.phases_read)
        return;
    for (struct phase_task *task = STAILQ_FIRST(&job->phases); task; task = STAILQ_NEXT(task, link))
        if (task->demand && --task->demand->phases == 0)
            task->demand->cancel = true;
    job_advance_locked(job);
}

void job_fail(struct job *job, const struct error *error)
{
    job_lock(job);
    if (job->verdict == JOB_WORKING) {
        job->verdict = JOB_FAILED;
        job->error = *error;
        job_stop_locked(job);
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
        job_stop_locked(job);
        job_wake_locked(job);
    }
    job_unlock(job);
}

static void drop_unwanted(struct phase_task *task)
{
    const struct job_options *options = &task->job->options;
    phase_release(task->ordered);
    task->ordered = NULL;
    if (!options->want_phases) {
        phase_release(task->phase);
        task->phase = NULL;
    }
    if (!options->want_tables) {
        table_release(task->answer.table);
        task->answer.table = NULL;
    }
}

void phase_task_end(struct phase_task *task, const struct error *error)
{
    struct job *job = task->job;
    if (error) {
        struct error placed = *error;
        error_prefix(&placed, "phase %u", task->id);
        job_fail(job, &placed);
    }
    drop_unwanted(task);
    job_lock(job);
    assert(!task->demand);
    budget_charge_phase_locked(task);
    job->progress.phases_done++;
    if (job->policy.reads_first)
        job->wave--;
    job_advance_locked(job);
    job_unlock(job);
    job_drop(job);
}
