#include "common/job/pool_internal.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"

static void wait_for_work(struct pool *pool)
{
    pool->idle_count++;
    if (pool->delayed) {
        struct timespec due = clock_timespec(pool->delayed->due_ns);
        pthread_cond_timedwait(&pool->work, &pool->lock, &due);
    } else {
        pthread_cond_wait(&pool->work, &pool->lock);
    }
    pool->idle_count--;
    if (pool_needs_reserves(pool))
        pthread_cond_broadcast(&pool->reserve_work);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct pool *pool = worker->pool;
    pthread_setspecific(pool->self, worker);
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        queue_add_due(pool);
        struct pool_queue *queue = queue_choose(pool);
        if (queue)
            queue_run_first(queue);
        else if (spread_help(worker, NULL))
            continue;
        else if (pool->stopping && !pool->delayed)
            break;
        else
            wait_for_work(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static uint32_t usable_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return MAX_WORKERS; /* there are more than the set can hold */
    return min_u32((uint32_t)CPU_COUNT(&cores), MAX_WORKERS);
}

static void init_monotonic_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

struct pool *pool_create(uint32_t workers, struct error *error)
{
    if (workers > MAX_WORKERS) {
        error_set(error, ERROR_LIMIT, "%u workers are more than %d", workers, MAX_WORKERS);
        return NULL;
    }
    workers = workers ? workers : usable_cores();
    struct pool *pool = calloc(1, sizeof *pool + (workers + RESERVES) * sizeof(struct worker));
    if (!pool || pthread_key_create(&pool->self, NULL) != 0) {
        free(pool);
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    init_monotonic_condition(&pool->work);
    pthread_cond_init(&pool->helped, NULL);
    init_monotonic_condition(&pool->reserve_work);
    int failure = 0;
    while (pool->worker_count < workers &&
           !(failure = pool_start_thread(pool, pool->worker_count, work)))
        pool->worker_count++;
    if (failure) {
        error_set(error, ERROR_SYSTEM, "cannot start %u workers: %s", workers, strerror(failure));
        pool_free(pool);
        return NULL;
    }
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->work);
    pthread_cond_broadcast(&pool->reserve_work);
    pthread_mutex_unlock(&pool->lock);
    for (uint32_t i = 0; i < pool->worker_count + pool->reserve_count; i++)
        pthread_join(pool->workers[i].thread, NULL);
    pthread_key_delete(pool->self);
    pthread_cond_destroy(&pool->reserve_work);
    pthread_cond_destroy(&pool->helped);
    pthread_cond_destroy(&pool->work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

struct pool_load pool_load(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct pool_load load = {.workers = pool->worker_count,
                             .busy = pool->worker_count - pool->idle_count,
                             .queued = pool->waiting + pool->delayed_count};
    pthread_mutex_unlock(&pool->lock);
    return load;
}

struct pool_queue *pool_queue_open(struct pool *pool)
{
    struct pool_queue *queue = calloc(1, sizeof *queue);
    if (queue)
        queue->pool = pool;
    return queue;
}

void pool_queue_close(struct pool_queue *queue)
{
    if (!queue)
        return;
    struct pool *pool = queue->pool;
    pthread_mutex_lock(&pool->lock);
    queue->closed = true;
    if (queue->unfinished == 0)
        free(queue);
    pthread_mutex_unlock(&pool->lock);
}

void pool_submit(struct pool_queue *queue, struct pool_task *task)
{
    struct pool *pool = queue->pool;
    task->queue = queue;
    pthread_mutex_lock(&pool->lock);
    queue->unfinished++;
    queue_add(task);
    if (task->urgent)
        reserves_start(pool); /* if they cannot be, it waits for a worker as others do */
    pthread_mutex_unlock(&pool->lock);
}

void pool_submit_after(struct pool_queue *queue, struct pool_task *task, uint32_t delay_ms)
{
    struct pool *pool = queue->pool;
    task->queue = queue;
    task->due_ns = clock_ns() + delay_ms * NS_PER_MS;
    pthread_mutex_lock(&pool->lock);
    queue->unfinished++;
    queue_add_delayed(task);
    pthread_mutex_unlock(&pool->lock);
}

uint32_t pool_worker_number(const struct pool *pool)
{
    const struct worker *worker = pthread_getspecific(pool->self);
    return worker ? (uint32_t)(worker - pool->workers) + 1 : 0;
}
