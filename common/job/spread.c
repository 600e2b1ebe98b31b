/*
 * Loops that a task spreads over idle workers. The task's own worker takes indexes too, so a loop
 * never waits for help to come. While it waits for its helpers to end, it takes only the loops
 * that they spread in turn: a stranger's could keep it from its own task for a long time.
 */
#include "common/job/pool_internal.h"

struct loop {
    struct loop *next;
    const struct worker *starter;
    runner_task *task;
    void *argument;
    size_t count;
    atomic_size_t taken;
    uint32_t helpers;
};

static bool run_one(struct loop *loop)
{
    size_t index = atomic_fetch_add_explicit(&loop->taken, 1, memory_order_relaxed);
    if (index >= loop->count)
        return false;
    loop->task(loop->argument, index);
    return true;
}

/* The oldest, because outer loops have the larger steps. */
static struct loop *find_loop(const struct pool *pool, const struct worker *starter)
{
    struct loop *found = NULL;
    for (struct loop *loop = pool->loops; loop; loop = loop->next)
        if ((!starter || loop->starter == starter) && loop->taken < loop->count)
            found = loop;
    return found;
}

bool spread_help(struct worker *worker, const struct worker *starter)
{
    struct pool *pool = worker->pool;
    struct loop *loop = find_loop(pool, starter);
    if (!loop)
        return false;
    const struct worker *former = worker->starter;
    worker->starter = loop->starter;
    loop->helpers++;
    pthread_mutex_unlock(&pool->lock);
    /* An idle worker leaves as soon as there is a task to run. */
    while (run_one(loop) && (starter || pool->waiting == 0))
        continue;
    pthread_mutex_lock(&pool->lock);
    worker->starter = former;
    if (--loop->helpers == 0)
        pthread_cond_broadcast(&pool->helped);
    return true;
}

static void open_loop(struct pool *pool, struct loop *loop)
{
    pthread_mutex_lock(&pool->lock);
    loop->next = pool->loops;
    pool->loops = loop;
    for (size_t i = 1; i < loop->count && i <= pool->idle_count; i++)
        pthread_cond_signal(&pool->work);
    pthread_cond_broadcast(&pool->helped);
    pthread_mutex_unlock(&pool->lock);
}

static void close_loop(struct pool *pool, struct loop *loop, struct worker *worker)
{
    pthread_mutex_lock(&pool->lock);
    struct loop **link = &pool->loops;
    while (*link != loop)
        link = &(*link)->next;
    *link = loop->next;
    while (loop->helpers > 0)
        if (!worker || !spread_help(worker, loop->starter))
            pthread_cond_wait(&pool->helped, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static void spread(void *context, size_t count, runner_task *task, void *argument)
{
    struct pool *pool = context;
    struct worker *worker = pthread_getspecific(pool->self);
    struct loop loop = {.starter = worker ? worker->starter : NULL,
                        .task = task,
                        .argument = argument,
                        .count = count};
    open_loop(pool, &loop);
    while (run_one(&loop))
        continue;
    close_loop(pool, &loop, worker);
}

struct runner pool_runner(struct pool *pool, const atomic_bool *cancel)
{
    return (struct runner){pool->worker_count > 1 ? spread : NULL, pool, cancel};
}
