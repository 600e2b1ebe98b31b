/* The state that pool.c and spread.c share. */
#ifndef XSCHED_JOB_POOL_INTERNAL_H
#define XSCHED_JOB_POOL_INTERNAL_H

#include <pthread.h>

#include "common/job/pool.h"

struct loop;

struct worker {
    struct pool *pool;
    pthread_t thread;
    const struct worker *employer; /* whose task it is working on: itself, unless it is helping */
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t work;   /* idle workers wait here */
    pthread_cond_t helped; /* and those whose loops others have yet to finish */
    pthread_key_t self;    /* a thread's struct worker */
    bool stopping;

    struct pool_queue *ready; /* the queues that have a task waiting */
    atomic_uint waiting;      /* those tasks */
    uint64_t served_ns;       /* the most that a queue had had when it was chosen */

    struct pool_task *delayed, *last_delayed; /* in order of due_ns */
    uint32_t delayed_count;

    struct loop *loops; /* newest first */

    pthread_cond_t reserve_work;
    bool has_reserve;       /* it is started when first needed */
    uint32_t brief_waiting; /* tasks */
    uint32_t brief_running; /* on the workers */

    uint32_t worker_count, idle_count;
    struct worker workers[]; /* and the reserve after them */
};

/* Works on a loop of this employer's, or anyone's if NULL. Holds the lock on entry and on return.
 */
bool spread_help(struct worker *worker, const struct worker *employer);

#endif
