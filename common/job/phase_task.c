/*
 * A selected phase, from the reader until it has an answer or needs one computed. Its first task is
 * a brief one, which ends in a hit or queues the second; of those, a job's longest starts first.
 */
#include "common/job/internal.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/job/measure.h"
#include "common/job/search_time.h"
#include "common/snapshot/order.h"
#include "common/snapshot/scratch.h"
#include "common/snapshot/transform.h"

static int compare_lists(const void *a, const void *b)
{
    const struct phase_task *left = a, *right = b;
    return memcmp(&left->listed_hash, &right->listed_hash, sizeof left->listed_hash);
}

static int compare_problems(const void *a, const void *b)
{
    const struct phase_task *left = a, *right = b;
    return memcmp(&left->hash, &right->hash, sizeof left->hash);
}

/* Adds the task to one of its job's trees, or sets `earlier` to the one that is there already. */
static bool find_earlier(struct phase_task *task, void **tree, comparison_fn_t compare,
                         struct phase_task **earlier, struct error *error)
{
    job_lock(task->job);
    struct phase_task **first = tsearch(task, tree, compare);
    if (first && *first != task)
        *earlier = *first;
    job_unlock(task->job);
    return first || error_no_memory(error);
}

static bool find_twin(struct phase_task *task, struct error *error)
{
    uint64_t start = clock_ns();
    struct runner runner = pool_runner(task->job->engine->pool, NULL);
    task->listed_hash = phase_hash_on(task->phase, &runner);
    task->hash_ns += clock_ns() - start;
    return find_earlier(task, &task->job->distinct_lists, compare_lists, &task->twin, error);
}

static bool find_equal(struct phase_task *task, struct error *error)
{
    uint64_t start = clock_ns();
    struct runner runner = pool_runner(task->job->engine->pool, NULL);
    task->ordered = phase_canonical_order_on(task->phase, NULL, &runner, error);
    if (!task->ordered)
        return false;
    task->hash =
        task->ordered == task->phase ? task->listed_hash : phase_hash_on(task->ordered, &runner);
    task->hash_ns += clock_ns() - start;
    if (task->job->options.want_selected) /* which follows the caller's list */
        return true;
    return find_earlier(task, &task->job->distinct_problems, compare_problems, &task->equal, error);
}

static bool replace_phase(struct phase **held, struct phase *phase)
{
    if (!phase)
        return false;
    phase_release(*held);
    *held = phase;
    return true;
}

/* Applies the options that change phases. */
static bool transform(struct phase_task *task, struct error *error)
{
    const struct job_options *options = &task->job->options;
    if (options->scratch.bytes &&
        !replace_phase(&task->phase, phase_with_scratch(task->phase, options->scratch, error)))
        return false;
    if (options->first_iteration_only && task->phase->iterations > 1 &&
        !replace_phase(&task->phase, phase_first_iteration(task->phase, error)))
        return false;
    task->iterations = task->phase->iterations;
    return true;
}

static bool estimate_footprint(struct phase_task *task, struct error *error)
{
    uint64_t start = clock_ns();
    task->estimate = footprint_estimate(task->phase, error);
    task->footprint_ns = clock_ns() - start;
    return task->estimate != NULL;
}

static bool look_up(struct phase_task *task, struct error *error)
{
    const struct job_policy *policy = &task->job->policy;
    if (task->job->stopped)
        return error_cancelled(error);
    if (!transform(task, error) || (policy->shares_within && !find_twin(task, error)))
        return false;
    if (task->twin)
        return true;
    if (policy->goal != GOAL_COST && !estimate_footprint(task, error))
        return false;
    if (!policy->shares_within)
        return true;
    if (!find_equal(task, error))
        return false;
    struct solver_input input = solver_input_of(task, NULL);
    return task->equal || solver_find_table(&input, task->hash_ns, &task->answer, error);
}

static bool measure(struct phase_task *task, struct error *error)
{
    const struct job_options *options = &task->job->options;
    struct phase *original = phase_retain(task->phase);
    bool done = options->relocate_by == 0 ||
                replace_phase(&task->phase, phase_relocate(original, options->relocate_by, error));
    struct solver_input problem = solver_input_of(task, &task->job->stopped);
    done = done && measure_problem(&problem, original, options, &task->answer, error);
    phase_release(original);
    return done;
}

static void run_second(struct pool_task *queued)
{
    struct phase_task *task = CONTAINER_OF(queued, struct phase_task, queued);
    struct error error;
    if (task->job->policy.timed)
        phase_task_end(task, measure(task, &error) ? NULL : &error);
    else
        computation_await(task);
}

static void queue_second(struct phase_task *task)
{
    struct job *job = task->job;
    task->queued = (struct pool_task){
        .run = run_second,
        .kind = job->cache ? TASK_PASS : TASK_SEARCH, /* the cache may have a plan */
        .cost_ns = search_time_ns(task->phase, job->options.schedule.effort),
    };
    job_lock(job);
    budget_charge_phase_locked(task);
    job_submit_locked(job, job->solving, &task->queued);
    job_unlock(job);
}

static void run_first(struct pool_task *queued)
{
    struct phase_task *task = CONTAINER_OF(queued, struct phase_task, queued);
    struct error error;
    struct span span = span_begin(task->job->tracer, STAGE_LOOK_UP, &task->id);
    bool sound = look_up(task, &error);
    span_end(&span);
    if (!sound)
        phase_task_end(task, &error);
    else if (task->twin || task->equal || task->answer.table ||
             task->job->policy.goal == GOAL_FOOTPRINT)
        phase_task_end(task, NULL);
    else
        queue_second(task);
}

bool phase_task_add(void *context, uint32_t id, struct phase *phase, struct error *error)
{
    struct job *job = context;
    struct phase_task *task = malloc(sizeof *task);
    if (!task) {
        phase_release(phase);
        return error_no_memory(error);
    }
    *task = (struct phase_task){.queued = {.run = run_first, .kind = TASK_LOOK_UP},
                                .job = job,
                                .phase = phase,
                                .id = id,
                                .transfers = phase->transfer_count,
                                .destinations = phase->destination_count};
    job_lock(job);
    STAILQ_INSERT_TAIL(&job->phases, task, link);
    budget_charge_phase_locked(task);
    job->progress.phases_read++;
    job->references++;
    if (job->policy.reads_first) {
        job_hold_locked(job, &task->queued);
        job_advance_locked(job);
    } else {
        job_submit_locked(job, job->solving, &task->queued);
    }
    job_unlock(job);
    return true;
}

static void leave_alone(void *task)
{
    (void)task;
}

void phase_tasks_free(struct job *job)
{
    tdestroy(job->distinct_lists, leave_alone);
    tdestroy(job->distinct_problems, leave_alone);
    job->distinct_lists = job->distinct_problems = NULL;
    for (struct phase_task *task = STAILQ_FIRST(&job->phases), *next; task; task = next) {
        next = STAILQ_NEXT(task, link);
        phase_release(task->phase);
        free(task->estimate);
        answer_clear(&task->answer);
        free(task);
    }
    STAILQ_INIT(&job->phases);
}
