/*
 * A flight is a problem being solved. It takes off only when a worker has reached it, so a job
 * that joins another's flight never waits in that job's queue. It is cancelled when every job
 * aboard has stopped, and stays open to others until its table has been committed, so an equal
 * phase finds either the flight or the cache entry.
 */
#include "common/job/internal.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct flight {
    struct pool_task task;
    struct cache_key key;
    struct phase_task
        *pilot; /* the work that started it, which lends its phase and its job's queue */
    struct solver solver;
    struct cache_write write;
    struct span store;
    atomic_bool cancel;

    /* Locked. */
    struct phase_task *passengers;
    uint32_t wanted; /* by this many works of jobs that have not stopped */
    bool listed;     /* in engine->flights */
};

static int compare_flights(const void *a, const void *b)
{
    const struct flight *left = a, *right = b;
    int order = memcmp(&left->key, &right->key, sizeof left->key);
    return order ? order : left->solver.problem.want_selected - right->solver.problem.want_selected;
}

static void unlist_locked(struct flight *flight)
{
    if (flight->listed)
        tdelete(flight, &flight->pilot->job->engine->flights, compare_flights);
    flight->listed = false;
}

void flight_abandon_locked(struct flight *flight)
{
    if (--flight->wanted > 0)
        return;
    flight->cancel = true;
    unlist_locked(flight);
}

static bool share_answer(const struct answer *answer, struct phase_task *work, struct error *error)
{
    size_t size = footprint_size(answer->footprint);
    work->answer = (struct answer){
        .figures = answer->figures,
        .table = table_retain(answer->table),
        .selected = answer->selected ? phase_retain(answer->selected) : NULL,
        .footprint = malloc(size),
    };
    figures_set_shared(&work->answer.figures, work->hash_ns);
    if (!work->answer.footprint)
        return error_no_memory(error);
    memcpy(work->answer.footprint, answer->footprint, size);
    return true;
}

/* `error` is NULL for success. */
static void land(struct flight *flight, const struct error *error)
{
    struct phase_task *pilot = flight->pilot;
    job_lock(pilot->job);
    unlist_locked(flight);
    pilot->flight = NULL;
    for (struct phase_task *work = flight->passengers; work; work = work->next_passenger)
        work->flight = NULL;
    job_unlock(pilot->job);

    for (struct phase_task *work = flight->passengers, *next; work; work = next) {
        struct error own;
        next = work->next_passenger;
        work_finish(work, error || share_answer(&flight->solver.answer, work, &own) ? error : &own);
    }
    pilot->answer = flight->solver.answer;
    flight->solver.answer = (struct answer){0};
    solver_clear(&flight->solver);
    free(flight);
    work_finish(pilot, error);
}

static void land_stored(struct cache_write *write)
{
    struct flight *flight = CONTAINER_OF(write, struct flight, write);
    span_end(&flight->store);
    land(flight, NULL);
}

static void store_and_land(struct flight *flight)
{
    const struct solver_input *problem = &flight->solver.problem;
    if (!solver_cache_write(&flight->solver, &flight->write)) {
        land(flight, NULL);
        return;
    }
    flight->write.done = land_stored;
    flight->store = span_begin(problem->tracer, STAGE_STORE, &problem->id);
    problem->cache->store(problem->cache->context, &flight->write);
}

static void fly(struct pool_task *task)
{
    struct flight *flight = CONTAINER_OF(task, struct flight, task);
    struct job *job = flight->pilot->job;
    struct error error;
    enum solver_step step;
    do
        step = solver_step(&flight->solver, &error);
    while (step == STEP_ON && job->options.pipeline != PIPELINE_PHASED);

    if (step == STEP_ON)
        work_hold(job, task);
    else if (step == STEP_LATER)
        pool_submit_after(job->solving, task, flight->solver.farm.retry_ms);
    else if (step == STEP_DONE)
        store_and_land(flight);
    else
        land(flight, &error);
}

/* Returns the flight that the work is now aboard: `fresh`, or an equal one already under way. */
static struct flight *board_locked(struct phase_task *work, struct flight *fresh)
{
    struct job *job = work->job;
    struct flight *flight = fresh;
    /* Another job's flight might have read the cache, or be held up by its pipeline. */
    if (job->policy.shares_across) {
        struct flight **listed = tsearch(fresh, &job->engine->flights, compare_flights);
        flight = listed ? *listed : fresh;
        flight->listed = listed != NULL;
    }
    if (flight != fresh) {
        work->next_passenger = flight->passengers;
        flight->passengers = work;
        job->engine->load.joins++;
    }
    flight->wanted++;
    work->flight = flight;
    return flight;
}

void flight_board(struct phase_task *work)
{
    struct job *job = work->job;
    struct error error;
    struct flight *fresh = malloc(sizeof *fresh);
    if (!fresh) {
        error_no_memory(&error);
        work_finish(work, &error);
        return;
    }
    *fresh = (struct flight){.task.run = fly,
                             .key = problem_key(work->hash, &job->options.schedule, 0),
                             .pilot = work,
                             .solver = {.problem = work_problem(work, &fresh->cancel),
                                        .stage = STAGE_LOOK_UP,
                                        .codegen_ns = work->hash_ns}};
    job_lock(job);
    struct flight *flight = job->stopped ? NULL : board_locked(work, fresh);
    job_unlock(job);
    if (flight == fresh) {
        fly(&fresh->task);
        return;
    }
    free(fresh);
    if (!flight) {
        error_cancelled(&error);
        work_finish(work, &error);
    }
}
