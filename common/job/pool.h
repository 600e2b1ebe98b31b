/*
 * The worker threads. Tasks wait in queues, which share the workers fairly: a worker that falls
 * free serves the queue with the fewest tasks running, then the one that has had the least time.
 * So a short queue never waits for the whole of a long one. With no task waiting, a worker helps
 * with the loops that running tasks have spread.
 *
 * A running task cannot be interrupted. So while every worker is taken up with long work, one more
 * thread, the reserve, runs the tasks that are marked as brief.
 *
 * Any thread may call these functions.
 */
#ifndef XSCHED_JOB_POOL_H
#define XSCHED_JOB_POOL_H

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/runner.h"

enum { MAX_WORKERS = 1024, MAX_WORKER_NUMBER = MAX_WORKERS + 1 };

struct pool;
struct pool_queue;

/* The submitter owns a task, and may free it or submit it again once `run` has been called. */
struct pool_task {
    void (*run)(struct pool_task *task);
    bool brief;
    struct pool_task *next;   /* the pool's while the task is queued */
    struct pool_queue *queue; /* the pool's */
    uint64_t due_ns;          /* the pool's */
};

struct pool_load {
    uint32_t workers, busy;
    uint32_t queued; /* tasks, delayed ones included */
};

/* 0 workers means one for each core that this process may use. The threads block all signals. */
struct pool *pool_create(uint32_t workers, struct error *error);

/* Runs what is still queued, then ends the threads. Accepts NULL. */
void pool_free(struct pool *pool);

struct pool_load pool_load(struct pool *pool);

/* NULL when out of memory. A closed queue runs the tasks that it has, and then frees itself. */
struct pool_queue *pool_queue_open(struct pool *pool);
void pool_queue_close(struct pool_queue *queue); /* accepts NULL */

/* A queue's tasks start in order. A delayed one joins the back when its time has come. */
void pool_submit(struct pool_queue *queue, struct pool_task *task);
void pool_submit_after(struct pool_queue *queue, struct pool_task *task, uint32_t delay_ms);

/* Spreads loops over this pool's idle workers. `cancel` may be NULL. */
struct runner pool_runner(struct pool *pool, const atomic_bool *cancel);

/* The calling thread's number: from 1 for the workers and then the reserve, 0 for any other. */
uint32_t pool_worker_number(const struct pool *pool);

#endif
