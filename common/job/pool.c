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

static void *work_in_reserve(void *argument);

/* Signals belong to the program's own threads. Returns an errno value. */
static int start_thread(struct pool *pool, uint32_t index, void *(*body)(void *))
{
    struct worker *worker = &pool->workers[index];
    *worker = (struct worker){.pool = pool, .employer = worker};
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int failure = pthread_create(&worker->thread, NULL, body, worker);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return failure;
}

static bool needs_reserve(const struct pool *pool)
{
    return pool->brief_waiting && !pool->idle_count && !pool->brief_running && !pool->stopping;
}

/* If it cannot be started, brief tasks wait for the workers as others do. */
static void call_reserve(struct pool *pool)
{
    if (!needs_reserve(pool))
        return;
    if (!pool->has_reserve)
        pool->has_reserve = start_thread(pool, pool->worker_count, work_in_reserve) == 0;
    pthread_cond_signal(&pool->reserve_work);
}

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
    pool->brief_waiting += task->brief;
    pthread_cond_signal(&pool->work);
    call_reserve(pool);
}

static bool goes_before(const struct pool_queue *a, const struct pool_queue *b)
{
    return a->running != b->running ? a->running < b->running : a->served_ns <= b->served_ns;
}

/* NULL if no queue has a suitable task at its front. */
static struct pool_task *dequeue(struct pool *pool, bool only_brief)
{
    struct pool_queue **best = NULL;
    for (struct pool_queue **link = &pool->ready; *link; link = &(*link)->next)
        if ((!only_brief || (*link)->first->brief) && (!best || goes_before(*link, *best)))
            best = link;
    if (!best)
        return NULL;
    struct pool_queue *queue = *best;
    struct pool_task *task = queue->first;
    queue->first = task->next;
    if (!queue->first)
        *best = queue->next;
    if (pool->served_ns < queue->served_ns)
        pool->served_ns = queue->served_ns;
    pool->waiting--;
    pool->brief_waiting -= task->brief;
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

static void run_on_worker(struct pool *pool, struct pool_task *task)
{
    bool brief = task->brief;
    pool->brief_running += brief;
    call_reserve(pool);
    run_task(pool, task);
    pool->brief_running -= brief;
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
        struct pool_task *task = dequeue(pool, false);
        if (task)
            run_on_worker(pool, task);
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

static void *work_in_reserve(void *argument)
{
    struct pool *pool = ((struct worker *)argument)->pool;
    pthread_setspecific(pool->self, argument);
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        struct pool_task *task = needs_reserve(pool) ? dequeue(pool, true) : NULL;
        if (task)
            run_task(pool, task);
        else
            pthread_cond_wait(&pool->reserve_work, &pool->lock);
    }
    /* Its last task may have submitted another after the workers had gone. */
    for (struct pool_task *task; (task = dequeue(pool, false));)
        run_task(pool, task);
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
    struct pool *pool = calloc(1, sizeof *pool + (workers + 1) * sizeof(struct worker));
    if (!pool || pthread_key_create(&pool->self, NULL) != 0) {
        free(pool);
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    init_monotonic_condition(&pool->work);
    pthread_cond_init(&pool->helped, NULL);
    pthread_cond_init(&pool->reserve_work, NULL);
    int failure = 0;
    while (pool->worker_count < workers &&
           !(failure = start_thread(pool, pool->worker_count, work)))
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
    pthread_cond_signal(&pool->reserve_work);
    pthread_mutex_unlock(&pool->lock);
    for (uint32_t i = 0; i < pool->worker_count + pool->has_reserve; i++)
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
