/*
 * The two threads that serve urgent tasks while every worker is busy.
 *
 * A suspended search would keep its memory, so one that gives way is dropped, and done again later.
 * That costs no worker any time, since only the second reserve's search ever gives way. The first
 * reserve, whose own tasks are brief, keeps watch on it.
 */
#include "common/job/pool_internal.h"

#include <signal.h>
#include <string.h>

#include "common/base/clock.h"

enum {
    WATCH_MS = 20,
    SHORT_MS = 100,   /* a search this short is left to end, and no pass counts as longer */
    CHEAPER_TIMES = 4 /* than the running search, for a waiting task to have it give way */
};

/* Signals belong to the program's own threads. */
int pool_start_thread(struct pool *pool, uint32_t index, void *(*body)(void *))
{
    struct worker *worker = &pool->workers[index];
    *worker = (struct worker){.pool = pool, .starter = worker};
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int failure = pthread_create(&worker->thread, NULL, body, worker);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return failure;
}

static struct pool_queue *choose_look_up(const struct pool *pool)
{
    struct pool_queue *best = NULL;
    for (struct pool_queue *queue = pool->ready; queue; queue = queue->next) {
        if (!queue->first->urgent || queue->first->kind != TASK_LOOK_UP)
            continue;
        if (!best || queue_goes_before(queue, best))
            best = queue;
    }
    return pool_needs_reserves(pool) ? best : NULL;
}

/* A pass carries the cost of its phase's search, which it may well make needless. */
static uint64_t cost_of(const struct pool_task *task)
{
    if (task->kind == TASK_PASS && task->cost_ns > SHORT_MS * NS_PER_MS)
        return SHORT_MS * NS_PER_MS;
    return task->cost_ns;
}

/* Of the queues that have no task running. */
static struct pool_queue *choose_cheapest(const struct pool *pool)
{
    struct pool_queue *best = NULL;
    for (struct pool_queue *queue = pool->ready; queue; queue = queue->next) {
        if (!queue->first->urgent || queue->first->kind == TASK_LOOK_UP || queue->running)
            continue;
        if (!best || cost_of(queue->first) <= cost_of(best->first))
            best = queue;
    }
    return pool_needs_reserves(pool) ? best : NULL;
}

static uint64_t cpu_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* Returns whether a task is still waiting for the search, which may yet outlast its estimate. */
static bool watch_search(struct pool *pool)
{
    struct reserve_task *search = &pool->reserve_task;
    const struct pool_queue *waiting = search->interrupt ? choose_cheapest(pool) : NULL;
    if (!waiting)
        return false;
    uint64_t cost = cpu_ns(search->clock) - search->started_ns;
    if (cost < search->cost_ns)
        cost = search->cost_ns;
    if (cost <= SHORT_MS * NS_PER_MS || cost <= CHEAPER_TIMES * cost_of(waiting->first))
        return true;
    *search->interrupt = true;
    search->interrupt = NULL;
    return false;
}

static void keep_watch(struct pool *pool)
{
    uint64_t due = watch_search(pool) ? clock_ns() + WATCH_MS * NS_PER_MS : UINT64_MAX;
    if (pool->delayed && pool->delayed->due_ns < due)
        due = pool->delayed->due_ns;
    if (due == UINT64_MAX) {
        pthread_cond_wait(&pool->reserve_work, &pool->lock);
        return;
    }
    struct timespec time = clock_timespec(due);
    pthread_cond_timedwait(&pool->reserve_work, &pool->lock, &time);
}

static struct pool *enter(struct worker *worker)
{
    pthread_setspecific(worker->pool->self, worker);
    pthread_mutex_lock(&worker->pool->lock);
    return worker->pool;
}

/* Its last task may have submitted another after the workers had gone. */
static void *leave(struct pool *pool)
{
    while (pool->ready)
        queue_run_first(queue_choose(pool));
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void *serve_look_ups(void *worker)
{
    struct pool *pool = enter(worker);
    while (!pool->stopping) {
        queue_add_due(pool);
        watch_search(pool);
        struct pool_queue *queue = choose_look_up(pool);
        if (queue)
            queue_run_first(queue);
        else
            keep_watch(pool);
    }
    return leave(pool);
}

static void *serve_the_cheapest(void *worker)
{
    struct pool *pool = enter(worker);
    pthread_getcpuclockid(pthread_self(), &pool->reserve_task.clock);
    while (!pool->stopping) {
        struct pool_queue *queue = choose_cheapest(pool);
        if (queue) {
            pool->reserve_task.cost_ns = queue->first->cost_ns;
            queue_run_first(queue);
        } else {
            pthread_cond_wait(&pool->reserve_work, &pool->lock);
        }
    }
    return leave(pool);
}

int reserves_start(struct pool *pool)
{
    static void *(*const bodies[RESERVES])(void *) = {serve_look_ups, serve_the_cheapest};
    int failure = 0;
    while (!failure && !pool->stopping && pool->reserve_count < RESERVES) {
        uint32_t index = pool->worker_count + pool->reserve_count;
        failure = pool_start_thread(pool, index, bodies[pool->reserve_count]);
        pool->reserve_count += !failure;
    }
    return failure;
}

bool pool_start_reserves(struct pool *pool, struct error *error)
{
    pthread_mutex_lock(&pool->lock);
    int failure = reserves_start(pool);
    pthread_mutex_unlock(&pool->lock);
    return !failure ||
           error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
}

bool pool_on_reserve(const struct pool *pool)
{
    const struct worker *worker = pthread_getspecific(pool->self);
    return worker && worker >= &pool->workers[pool->worker_count];
}

void pool_may_interrupt(struct pool *pool, atomic_bool *flag)
{
    if (pthread_getspecific(pool->self) != &pool->workers[pool->worker_count + RESERVES - 1])
        return;
    pthread_mutex_lock(&pool->lock);
    pool->reserve_task.interrupt = flag;
    pool->reserve_task.started_ns = cpu_ns(pool->reserve_task.clock);
    pthread_cond_broadcast(&pool->reserve_work);
    pthread_mutex_unlock(&pool->lock);
}
