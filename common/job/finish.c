/* A job's last task: it puts the outcome together, and has the cache remember the file. */
#include "common/job/internal.h"

#include <stdlib.h>
#include <string.h>

static const struct footprint *footprint_of(struct phase_task *task, bool measured)
{
    return measured ? answer_holder(task)->answer.footprint : estimate_holder(task)->estimate;
}

static void take_sums(const struct footprint_sum *sum, bool measured, struct job_figures *figures)
{
    if (measured) {
        job_figures_take_tables(figures, sum);
        return;
    }
    struct table_bytes largest = footprint_sum_result(sum);
    figures->estimated_table_bytes = largest.shared;
    figures->unshared_table_bytes = largest.unshared;
}

static bool sum_footprints(const struct job *job, bool measured, struct job_figures *figures,
                           struct error *error)
{
    struct footprint_sum *sum = footprint_sum_create(error);
    bool done = sum != NULL;
    for (struct phase_task *task = STAILQ_FIRST(&job->phases); done && task;
         task = STAILQ_NEXT(task, link))
        done = footprint_sum_add(sum, footprint_of(task, measured), error);
    if (done)
        take_sums(sum, measured, figures);
    footprint_sum_free(sum);
    return done;
}

/* Whichever of equal phases a worker took first, the first in the snapshot reports the work. */
static struct phase_result take_result(struct phase_task *task, uint32_t index)
{
    struct phase_task *holder = answer_holder(task);
    const struct answer *answer = &holder->answer;
    struct phase_result result = {
        .figures = answer->figures,
        .table = answer->table ? table_retain(answer->table) : NULL,
        .phase = task->phase,
        .selected = answer->selected ? phase_retain(answer->selected) : NULL,
    };
    task->phase = NULL;
    result.figures.id = task->id;
    result.figures.transfers = task->transfers;
    result.figures.destinations = task->destinations;
    result.figures.repeat_iterations = task->iterations;
    memcpy(result.figures.label, task->label, sizeof task->label);
    struct phase_task *estimator = estimate_holder(task);
    if (estimator->estimate)
        result.figures.estimated_row_bytes = estimator->estimate->maximum_row_bytes;
    result.figures.footprint_ns = estimator->footprint_ns;
    estimator->footprint_ns = 0;
    if (holder->first_use) {
        figures_set_shared(&result.figures, task->hash_ns);
    } else {
        holder->first_use = index + 1;
    }
    return result;
}

static bool make_outcome(struct job *job, struct error *error)
{
    struct job_figures figures = {.tile_count = job->source.tile_count,
                                  .phase_count = job->progress.phases_read};
    enum job_goal goal = job->policy.goal;
    if (goal != GOAL_COST && !sum_footprints(job, false, &figures, error))
        return false;
    if (goal == GOAL_ROWS && !sum_footprints(job, true, &figures, error))
        return false;
    job->outcome = job_outcome_create(figures);
    if (!job->outcome)
        return error_no_memory(error);
    uint32_t index = 0;
    for (struct phase_task *task = STAILQ_FIRST(&job->phases); task;
         task = STAILQ_NEXT(task, link)) {
        job->outcome->phases[index] = take_result(task, index);
        index++;
    }
    return true;
}

static void conclude(struct job *job)
{
    phase_tasks_free(job);
    job_succeed(job);
    job_drop(job);
}

static void file_stored(struct cache_write *write)
{
    struct job *job = CONTAINER_OF(write, struct job, file_write);
    free(write->record.data);
    span_end(&job->file_span);
    conclude(job);
}

void finish_run(struct pool_task *task)
{
    struct job *job = CONTAINER_OF(task, struct job, finish);
    struct error error;
    if (!make_outcome(job, &error)) {
        job_fail(job, &error);
        job_drop(job);
    } else if (job->source.file_hashed && file_record_make(job)) {
        job->file_write.done = file_stored;
        job->file_span = span_begin(job->tracer, STAGE_STORE, NULL);
        job->cache->store(job->cache->context, &job->file_write);
    } else {
        conclude(job);
    }
}
