/*
 * The worker threads. Tasks wait in queues, which share the workers fairly: a worker that falls
 * free serves the queue with the fewest tasks running, then the one that has had the least time.
 * So a short queue never waits for the whole of a long one. With no task waiting, a worker helps
 * with the loops that running tasks have spread.
 *
 * While every worker is busy, two more threads serve urgent tasks. One reserve takes look-ups and
 * nothing else, so that a cache hit never waits for a search. The other takes the cheapest of the
 * remaining tasks, and a search on it is told to give way to a much cheaper one.
 *
 * Any thread may call these functions.
 */
#ifndef XSCHED_JOB_POOL_H
#define XSCHED_JOB_POOL_H

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/runner.h"

enum { MAX_WORKERS = 1024, RESERVES = 2, MAX_WORKER_NUMBER = MAX_WORKERS + RESERVES };

struct pool;
struct pool_queue;

/* Within a queue, a later kind starts before an earlier. */
enum task_kind {
    TASK_SEARCH,  /* may take any time */
    TASK_PASS,    /* takes time in step with a phase's size */
    TASK_LOOK_UP, /* takes milliseconds */
};

/* The submitter owns a task, and may free it or submit it again once `run` has been called. */
struct pool_task {
    void (*run)(struct pool_task *task);
    enum task_kind kind;
    uint64_t cost_ns; /* an estimate; of one kind in one queue, the costliest starts first */
    bool urgent;      /* a reserve may run it */

    /* The pool's, while the task is queued. */
    struct pool_task *next, *other;
    struct pool_queue *queue;
    uint64_t number, due_ns;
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

/* Tasks of equal kind and cost start in order. A delayed one joins when its time has come. */
void pool_submit(struct pool_queue *queue, struct pool_task *task);
void pool_submit_after(struct pool_queue *queue, struct pool_task *task, uint32_t delay_ms);

/* The reserves start when they are first needed, unless this has started them. */
bool pool_start_reserves(struct pool *pool, struct error *error);

bool pool_on_reserve(const struct pool *pool); /* whether the calling thread is one */

/*
 * A search calls this as it starts, and with NULL as it ends. Between the two, and only on a
 * reserve, the pool may set the flag: the search should then stop, and be submitted again.
 */
void pool_may_interrupt(struct pool *pool, atomic_bool *flag);

/* Spreads loops over this pool's idle workers. `cancel` may be NULL. */
struct runner pool_runner(struct pool *pool, const atomic_bool *cancel);

/* The calling thread's number: from 1 for the workers and then the reserves, 0 for any other. */
uint32_t pool_worker_number(const struct pool *pool);

#endif
