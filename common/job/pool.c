#include "common/job/pool_internal.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"

struct pool_queue {
    struct pool *pool;
    struct pool_queue *next; /* in pool->ready */
    struct pool_task *first, *last;
    uint32_t running;
    uint32_t unfinished; /* delayed, waiting or running */
    uint64_t served_ns;
    bool closed;
};

static void enqueue(struct pool *pool, struct pool_task *task)
{
    struct pool_queue *queue = task->queue;
    task->next = NULL;
    if (queue->first) {
        queue->last->next = task;
    } else {
        /* Time spent with nothing to do is not saved up, or a new queue could starve the rest. */
        if (queue->served_ns < pool->served_ns)
            queue->served_ns = pool->served_ns;
        queue->first = task;
        queue->next = pool->ready;
        pool->ready = queue;
    }
    queue->last = task;
    pool->waiting++;
    pthread_cond_signal(&pool->work);
}

static bool goes_before(const struct pool_queue *a, const struct pool_queue *b)
{
    return a->running != b->running ? a->running < b->running : a->served_ns <= b->served_ns;
}

static struct pool_task *dequeue(struct pool *pool)
{
    struct pool_queue **best = &pool->ready;
    for (struct pool_queue **link = &pool->ready; *link; link = &(*link)->next)
        if (goes_before(*link, *best))
            best = link;
    struct pool_queue *queue = *best;
    struct pool_task *task = queue->first;
    queue->first = task->next;
    if (!queue->first)
        *best = queue->next;
    if (pool->served_ns < queue->served_ns)
        pool->served_ns = queue->served_ns;
    pool->waiting--;
    return task;
}

static void enqueue_due_tasks(struct pool *pool)
{
    uint64_t now = pool->delayed ? clock_ns() : 0;
    while (pool->delayed && pool->delayed->due_ns <= now) {
        struct pool_task *task = pool->delayed;
        pool->delayed = task->next;
        pool->delayed_count--;
        enqueue(pool, task);
    }
}

static void run_task(struct pool *pool, struct pool_task *task)
{
    struct pool_queue *queue = task->queue;
    queue->running++;
    if (pool->delayed) /* this worker may have been the one that watched the clock */
        pthread_cond_signal(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    uint64_t start = clock_ns();
    task->run(task);
    uint64_t spent = clock_ns() - start;
    pthread_mutex_lock(&pool->lock);
    queue->served_ns += spent;
    queue->running--;
    if (--queue->unfinished == 0 && queue->closed)
        free(queue);
}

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
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct pool *pool = worker->pool;
    pthread_setspecific(pool->self, worker);
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        enqueue_due_tasks(pool);
        if (pool->ready)
            run_task(pool, dequeue(pool));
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

/* Signals belong to the program's own threads. Returns an errno value. */
static int start_workers(struct pool *pool, uint32_t count)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int failure = 0;
    while (!failure && pool->worker_count < count) {
        struct worker *worker = &pool->workers[pool->worker_count];
        *worker = (struct worker){.pool = pool, .employer = worker};
        failure = pthread_create(&worker->thread, NULL, work, worker);
        pool->worker_count += !failure;
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return failure;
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
    struct pool *pool = calloc(1, sizeof *pool + workers * sizeof(struct worker));
    if (!pool || pthread_key_create(&pool->self, NULL) != 0) {
        free(pool);
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    init_monotonic_condition(&pool->work);
    pthread_cond_init(&pool->helped, NULL);
    int failure = start_workers(pool, workers);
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
    pthread_mutex_unlock(&pool->lock);
    for (uint32_t i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i].thread, NULL);
    pthread_key_delete(pool->self);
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
    enqueue(pool, task);
    pthread_mutex_unlock(&pool->lock);
}

void pool_submit_after(struct pool_queue *queue, struct pool_task *task, uint32_t delay_ms)
{
    struct pool *pool = queue->pool;
    task->queue = queue;
    task->due_ns = clock_ns() + delay_ms * NS_PER_MS;
    pthread_mutex_lock(&pool->lock);
    queue->unfinished++;
    struct pool_task **link = &pool->delayed;
    if (*link && pool->last_delayed->due_ns <= task->due_ns)
        link = &pool->last_delayed->next;
    while (*link && (*link)->due_ns <= task->due_ns)
        link = &(*link)->next;
    task->next = *link;
    *link = task;
    if (!task->next)
        pool->last_delayed = task;
    pool->delayed_count++;
    pthread_cond_signal(&pool->work);
    pthread_mutex_unlock(&pool->lock);
}

uint32_t pool_worker_number(const struct pool *pool)
{
    const struct worker *worker = pthread_getspecific(pool->self);
    return worker ? (uint32_t)(worker - pool->workers) + 1 : 0;
}
