/* The inside of the pool: pool.c has the workers, over reserve.c, spread.c and queue.c. */
#ifndef XSCHED_JOB_POOL_INTERNAL_H
#define XSCHED_JOB_POOL_INTERNAL_H

#include <pthread.h>
#include <time.h>

#include "common/job/pool.h"

struct loop;

struct worker {
    struct pool *pool;
    pthread_t thread;
    const struct worker *starter; /* whose task it is working on: itself, unless it is helping */
};

struct pool_queue {
    struct pool *pool;
    struct pool_queue *next; /* in pool->ready */
    struct pool_task *first; /* the root of a skew heap, through `next` and `other` */
    uint32_t running;
    uint32_t unfinished; /* delayed, waiting or running */
    uint64_t served_ns;
    bool closed;
};

/* What the second reserve is running. */
struct reserve_task {
    atomic_bool *interrupt; /* NULL unless it is a search */
    uint64_t cost_ns;
    clockid_t clock; /* of that thread's CPU time */
    uint64_t started_ns;
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t work;   /* idle workers wait here */
    pthread_cond_t helped; /* and those whose loops others have yet to finish */
    pthread_key_t self;    /* a thread's struct worker */
    bool stopping;

    struct pool_queue *ready; /* the queues that have a task waiting */
    atomic_uint waiting;      /* those tasks */
    uint64_t task_count;      /* ever */
    uint64_t served_ns;       /* the most that a queue had had when it was chosen */

    struct pool_task *delayed, *last_delayed; /* in order of due_ns */
    uint32_t delayed_count;

    struct loop *loops; /* newest first */

    pthread_cond_t reserve_work;
    uint32_t reserve_count;  /* that have been started */
    uint32_t urgent_waiting; /* tasks */
    struct reserve_task reserve_task;

    uint32_t worker_count, idle_count;
    struct worker workers[]; /* and the reserves after them */
};

/* All of these hold the pool's lock on entry and on return. */

/* queue.c */
void queue_add(struct pool_task *task);
void queue_add_delayed(struct pool_task *task);
void queue_add_due(struct pool *pool);
bool queue_goes_before(const struct pool_queue *a, const struct pool_queue *b);
void queue_run_first(struct pool_queue *queue);
struct pool_queue *queue_choose(const struct pool *pool); /* NULL if no task waits */

static inline bool pool_needs_reserves(const struct pool *pool)
{
    return pool->urgent_waiting && !pool->idle_count;
}

/* reserve.c. Both return an errno value. */
int pool_start_thread(struct pool *pool, uint32_t index, void *(*body)(void *));
int reserves_start(struct pool *pool);

/* spread.c: works on a loop of this starter's, or anyone's if NULL. */
bool spread_help(struct worker *worker, const struct worker *starter);

#endif
