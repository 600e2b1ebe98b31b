/*
 * A computation is a problem being solved. It starts only when a worker has reached it, so a job
 * that waits for another's seldom waits in that job's queue. It is cancelled when every job that
 * wants it has stopped, and stays open to others until its table has been committed, so an equal
 * phase finds either the computation or the cache entry.
 *
 * Equal keys prove nothing between users. Another user's phase waits too, but then starts afresh,
 * and finds a plan that it checks against itself.
 */
#include "common/job/internal.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/debug.h"

enum { FLOWING_MS = 20 }; /* input that pauses for longer is not waited for */

struct computation {
    struct pool_task queued;
    struct cache_key key;     /* with no user */
    struct phase_task *owner; /* which started it, and lends its phase and its job's queue */
    struct solver solver;
    struct cache_write write;
    struct span store;
    struct demand demand;

    /* Locked. */
    struct phase_task *waiters;
    bool listed; /* in engine->computations */
};

struct solver_input solver_input_of(const struct phase_task *task, const atomic_bool *cancel)
{
    const struct job *job = task->job;
    return (struct solver_input){.phase = task->ordered,
                                 .listed = task->phase,
                                 .id = task->id,
                                 .hash = task->hash,
                                 .user = job->user,
                                 .options = job->options.schedule,
                                 .cost_only = job->policy.goal == GOAL_COST,
                                 .want_selected = job->options.want_selected,
                                 .cache = job->cache,
                                 .tracer = job->tracer,
                                 .runner = pool_runner(job->engine->pool, cancel)};
}

static int compare_computations(const void *a, const void *b)
{
    const struct computation *left = a, *right = b;
    return memcmp(&left->key, &right->key, sizeof left->key);
}

static bool share_answer(const struct answer *answer, struct phase_task *task, struct error *error)
{
    size_t size = footprint_size(answer->footprint);
    task->answer = (struct answer){
        .figures = answer->figures,
        .table = table_retain(answer->table),
        .footprint = malloc(size),
    };
    figures_set_shared(&task->answer.figures, task->hash_ns);
    if (!task->answer.footprint)
        return error_no_memory(error);
    memcpy(task->answer.footprint, answer->footprint, size);
    return true;
}

static void answer_waiter(const struct computation *computation, struct phase_task *waiter,
                          const struct error *error)
{
    struct error own;
    if (waiter->job->user != computation->owner->job->user)
        job_submit(waiter->job, &waiter->queued);
    else if (error)
        phase_task_end(waiter, error);
    else if (share_answer(&computation->solver.answer, waiter, &own))
        phase_task_end(waiter, NULL);
    else
        phase_task_end(waiter, &own);
}

/* `error` is NULL for success. */
static void conclude(struct computation *computation, const struct error *error)
{
    struct phase_task *owner = computation->owner;
    job_lock(owner->job);
    if (computation->listed)
        tdelete(computation, &owner->job->engine->computations, compare_computations);
    owner->demand = NULL;
    for (struct phase_task *waiter = computation->waiters; waiter; waiter = waiter->next_waiter)
        waiter->demand = NULL;
    job_unlock(owner->job);

    for (struct phase_task *waiter = computation->waiters, *next; waiter; waiter = next) {
        next = waiter->next_waiter;
        answer_waiter(computation, waiter, error);
    }
    owner->answer = computation->solver.answer;
    computation->solver.answer = (struct answer){0};
    solver_clear(&computation->solver);
    free(computation);
    phase_task_end(owner, error);
}

static void stored(struct cache_write *write)
{
    struct computation *computation = CONTAINER_OF(write, struct computation, write);
    span_end(&computation->store);
    conclude(computation, NULL);
}

static void store_and_conclude(struct computation *computation)
{
    const struct solver_input *problem = &computation->solver.problem;
    if (!solver_cache_write(&computation->solver, &computation->write)) {
        conclude(computation, NULL);
        return;
    }
    computation->write.done = stored;
    computation->store = span_begin(problem->tracer, STAGE_STORE, &problem->id);
    problem->cache->store(problem->cache->context, &computation->write);
}

/* Whatever waits for a worker gives up its shape, which is large and is not in the budget. */
static struct pool_task *set_aside(struct computation *computation)
{
    solver_drop_shape(&computation->solver);
    computation->queued.kind = computation->solver.next == SOLVE_SEARCH ? TASK_SEARCH : TASK_PASS;
    return &computation->queued;
}

static void fetched(struct farm_request *request)
{
    struct computation *computation = CONTAINER_OF(request, struct computation, solver.farm);
    solver_fetched(&computation->solver);
    job_submit(computation->owner->job, set_aside(computation));
}

static void fetch(struct computation *computation)
{
    const struct job_cache *cache = computation->solver.problem.cache;
    solver_drop_shape(&computation->solver);
    computation->solver.farm.fetched = fetched;
    cache->farm_fetch(cache->context, &computation->solver.farm);
}

static void hold_for_next_wave(struct computation *computation)
{
    struct job *job = computation->owner->job;
    job_lock(job);
    job_hold_locked(job, &computation->queued);
    job->wave--;
    job_advance_locked(job);
    job_unlock(job);
}

/* Takes back an interruption, and says whether there was one. */
static bool was_interrupted(struct computation *computation)
{
    struct demand *demand = &computation->demand;
    job_lock(computation->owner->job);
    bool interrupted = demand->cancel && demand->phases > 0;
    if (interrupted)
        demand->cancel = false;
    job_unlock(computation->owner->job);
    return interrupted;
}

/*
 * On a farm, a long search does not take the last worker while the job's input is still flowing:
 * the longest phase may come last, and the machines end together only if that one starts first.
 */
static bool reading_comes_first(const struct computation *computation)
{
    struct job *job = computation->owner->job;
    const struct intake *intake = &job->intake;
    if (!job->cache || !job->cache->farm_fetch ||
        computation->queued.cost_ns < FLOWING_MS * NS_PER_MS)
        return false;
    job_lock(job);
    bool flowing = !job->progress.all_read && !job->stopped && !intake->paused &&
                   (intake->busy || clock_ns() - intake->idle_ns < FLOWING_MS * NS_PER_MS);
    job_unlock(job);
    struct pool_load load = pool_load(job->engine->pool);
    return flowing && load.busy >= load.workers;
}

static enum solver_step search(struct computation *computation, struct error *error)
{
    struct pool *pool = computation->owner->job->engine->pool;
    struct pool_task *queued = &computation->queued;
    if (reading_comes_first(computation)) {
        computation->solver.farm.retry_ms = 1;
        return STEP_LATER;
    }
    if (!pool_on_reserve(pool))
        return solver_step(&computation->solver, error);
    if (queued->kind != TASK_SEARCH)
        return STEP_QUEUE;
    uint64_t start = clock_ns();
    pool_may_interrupt(pool, &computation->demand.cancel);
    enum solver_step step = solver_step(&computation->solver, error);
    pool_may_interrupt(pool, NULL);
    if (!was_interrupted(computation) || step != STEP_FAILED)
        return step;
    uint64_t spent = clock_ns() - start;
    if (queued->cost_ns < spent)
        queued->cost_ns = spent;
    debug_log("job: the search of phase %u gave way to a shorter task", computation->owner->id);
    return STEP_QUEUE;
}

static enum solver_step take_steps(struct computation *computation, struct error *error)
{
    struct solver *solver = &computation->solver;
    bool one_stage = computation->owner->job->policy.stage_by_stage;
    enum stage stage = solver_stage(solver);
    enum solver_step step;
    do
        step =
            solver->next == SOLVE_SEARCH ? search(computation, error) : solver_step(solver, error);
    while (step == STEP_ON && !(one_stage && solver_stage(solver) != stage));
    return step;
}

static void run(struct pool_task *queued)
{
    struct computation *computation = CONTAINER_OF(queued, struct computation, queued);
    struct job *job = computation->owner->job;
    struct error error;
    switch (take_steps(computation, &error)) {
    case STEP_ON:
        hold_for_next_wave(computation);
        break;
    case STEP_FETCH:
        fetch(computation);
        break;
    case STEP_QUEUE:
        job_submit(job, set_aside(computation));
        break;
    case STEP_LATER:
        pool_submit_after(job->solving, set_aside(computation), computation->solver.farm.retry_ms);
        break;
    case STEP_DONE:
        store_and_conclude(computation);
        break;
    case STEP_FAILED:
        conclude(computation, &error);
    }
}

/* Lists `fresh`, unless an equal computation is under way and still wanted. Returns the one to use.
 */
static struct computation *list_locked(struct engine *engine, struct computation *fresh)
{
    struct computation **slot = tsearch(fresh, &engine->computations, compare_computations);
    if (!slot)
        return fresh;
    if ((*slot)->demand.phases == 0) {
        (*slot)->listed = false;
        *slot = fresh;
        fresh->listed = true;
    }
    return *slot;
}

static struct computation *join_locked(struct phase_task *task, struct computation *fresh)
{
    struct job *job = task->job;
    struct computation *computation = fresh;
    if (job->policy.shares_across)
        computation = list_locked(job->engine, fresh);
    if (computation != fresh) {
        task->next_waiter = computation->waiters;
        computation->waiters = task;
        job->engine->load.joins++;
    }
    computation->demand.phases++;
    task->demand = &computation->demand;
    return computation;
}

void computation_await(struct phase_task *task)
{
    struct job *job = task->job;
    struct error error;
    struct computation *fresh = malloc(sizeof *fresh);
    if (!fresh) {
        error_no_memory(&error);
        phase_task_end(task, &error);
        return;
    }
    *fresh = (struct computation){
        .queued = {.run = run, .kind = task->queued.kind, .cost_ns = task->queued.cost_ns},
        .key = problem_key(task->hash, &job->options.schedule, 0),
        .owner = task,
        .solver = {.problem = solver_input_of(task, &fresh->demand.cancel),
                   .codegen_ns = task->hash_ns},
    };
    job_lock(job);
    struct computation *joined = job->stopped ? NULL : join_locked(task, fresh);
    job_unlock(job);
    if (joined == fresh) {
        run(&fresh->queued);
        return;
    }
    free(fresh);
    if (!joined) {
        error_cancelled(&error);
        phase_task_end(task, &error);
    }
}
