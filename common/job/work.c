/*
 * A selected phase, from the reader to its answer.
 *
 * Pipelines other than the default hold tasks back, and let them go in waves: all at once for
 * `phased`, where a task comes back after each stage, and one at a time for `separate`.
 */
#include "common/job/internal.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/job/measure.h"
#include "common/snapshot/transform.h"

static void hold_locked(struct job *job, struct pool_task *task)
{
    task->next = NULL;
    *(job->held ? &job->last_held->next : &job->held) = task;
    job->last_held = task;
}

static void start_wave_locked(struct job *job)
{
    do {
        struct pool_task *task = job->held;
        job->held = task->next;
        job->wave++;
        job_submit_locked(job, job->solving, task);
    } while (job->held && job->options.pipeline == PIPELINE_PHASED);
}

void work_advance_locked(struct job *job)
{
    const struct job_progress *progress = &job->progress;
    if (job->held && job->wave == 0 && (progress->all_read || job->stopped))
        start_wave_locked(job);
    if (progress->all_read && progress->phases_done == progress->phases_read && !job->stopped) {
        job->references++;
        job_submit_locked(job, job->solving, &job->finish);
    }
}

void work_hold(struct job *job, struct pool_task *task)
{
    job_lock(job);
    hold_locked(job, task);
    job->wave--;
    work_advance_locked(job);
    job_unlock(job);
}

static size_t kept_memory(const struct phase_task *work)
{
    const struct answer *answer = &work->answer;
    return sizeof *work + (work->phase ? phase_memory(work->phase) : 0) +
           (work->estimate ? footprint_size(work->estimate) : 0) +
           (answer->footprint ? footprint_size(answer->footprint) : 0) +
           (answer->table ? table_memory(answer->table) : 0) +
           (answer->selected ? phase_memory(answer->selected) : 0);
}

void work_finish(struct phase_task *work, const struct error *error)
{
    struct job *job = work->job;
    if (error) {
        struct error placed = *error;
        error_prefix(&placed, "phase %u", work->id);
        job_fail(job, &placed);
    }
    if (!job->options.want_phases) {
        phase_release(work->phase);
        work->phase = NULL;
    }
    if (!job->options.want_tables) {
        table_release(work->answer.table);
        work->answer.table = NULL;
    }
    job_lock(job);
    job_charge_locked(job, &work->charged, kept_memory(work));
    job->progress.phases_done++;
    job->wave -= job->options.pipeline != PIPELINE_DAG;
    work_advance_locked(job);
    job_unlock(job);
    job_drop(job);
}

struct solver_input work_problem(const struct phase_task *work, const atomic_bool *cancel)
{
    const struct job *job = work->job;
    return (struct solver_input){.phase = work->phase,
                                 .id = work->id,
                                 .hash = work->hash,
                                 .options = job->options.schedule,
                                 .want_selected = job->options.want_selected,
                                 .cache = job->cache,
                                 .tracer = job->tracer,
                                 .runner = pool_runner(job->engine->pool, cancel)};
}

static int compare_works(const void *a, const void *b)
{
    return memcmp(&((const struct phase_task *)a)->hash, &((const struct phase_task *)b)->hash,
                  sizeof(struct hash));
}

static bool find_equal(struct phase_task *work, struct error *error)
{
    struct job *job = work->job;
    uint64_t start = clock_ns();
    work->hash = phase_hash(work->phase);
    job_lock(job);
    struct phase_task **first = tsearch(work, &job->distinct_works, compare_works);
    if (first && *first != work)
        work->equal = *first;
    job_unlock(job);
    work->hash_ns = clock_ns() - start;
    return first || error_no_memory(error);
}

static bool replace_phase(struct phase_task *work, struct phase *phase)
{
    if (!phase)
        return false;
    phase_release(work->phase);
    work->phase = phase;
    return true;
}

static bool prepare(struct phase_task *work, struct error *error)
{
    const struct job_options *options = &work->job->options;
    if (work->job->stopped)
        return error_cancelled(error);
    if (options->first_iteration_only && work->phase->iterations > 1 &&
        !replace_phase(work, phase_first_iteration(work->phase, error)))
        return false;
    if (work->job->policy.shares_within && !find_equal(work, error))
        return false;
    if (work->equal)
        return true;
    uint64_t start = clock_ns();
    work->estimate = footprint_estimate(work->phase, error);
    work->footprint_ns = clock_ns() - start;
    return work->estimate != NULL;
}

static bool measure(struct phase_task *work, struct error *error)
{
    const struct job_options *options = &work->job->options;
    struct phase *original = phase_retain(work->phase);
    bool done = options->relocate_by == 0 ||
                replace_phase(work, phase_relocate(original, options->relocate_by, error));
    struct solver_input problem = work_problem(work, &work->job->stopped);
    done = done && measure_problem(&problem, original, options, &work->answer, error);
    phase_release(original);
    return done;
}

static void run_work(struct pool_task *task)
{
    struct phase_task *work = CONTAINER_OF(task, struct phase_task, task);
    const struct job_options *options = &work->job->options;
    struct error error;
    struct span span = span_begin(work->job->tracer, STAGE_LOOK_UP, &work->id);
    bool ready = prepare(work, &error);
    span_end(&span);
    if (!ready || work->equal || options->footprint_only)
        work_finish(work, ready ? NULL : &error);
    else if (work->job->policy.timed)
        work_finish(work, measure(work, &error) ? NULL : &error);
    else
        flight_board(work);
}

bool work_add(void *context, uint32_t id, struct phase *phase, struct error *error)
{
    struct job *job = context;
    struct phase_task *work = malloc(sizeof *work);
    if (!work) {
        phase_release(phase);
        return error_no_memory(error);
    }
    *work = (struct phase_task){.task.run = run_work,
                                .job = job,
                                .phase = phase,
                                .id = id,
                                .transfers = phase->transfer_count,
                                .destinations = phase->destination_count};
    job_lock(job);
    STAILQ_INSERT_TAIL(&job->works, work, link);
    job_charge_locked(job, &work->charged, kept_memory(work));
    job->progress.phases_read++;
    job->destinations += work->destinations;
    job->references++;
    if (job->options.pipeline == PIPELINE_DAG) {
        job_submit_locked(job, job->solving, &work->task);
    } else {
        hold_locked(job, &work->task);
        work_advance_locked(job);
    }
    job_unlock(job);
    return true;
}

static void leave_alone(void *work)
{
    (void)work;
}

void works_free(struct job *job)
{
    tdestroy(job->distinct_works, leave_alone);
    job->distinct_works = NULL;
    for (struct phase_task *work = STAILQ_FIRST(&job->works), *next; work; work = next) {
        next = STAILQ_NEXT(work, link);
        phase_release(work->phase);
        free(work->estimate);
        answer_clear(&work->answer);
        free(work);
    }
    STAILQ_INIT(&job->works);
}
