/* The order in which tasks start: within a queue, and among the queues. */
#include "common/job/pool_internal.h"

#include <stdlib.h>

#include "common/base/clock.h"

static bool starts_before(const struct pool_task *a, const struct pool_task *b)
{
    if (a->kind != b->kind)
        return a->kind > b->kind;
    if (a->cost_ns != b->cost_ns)
        return a->cost_ns > b->cost_ns;
    return a->number < b->number;
}

static struct pool_task *merge(struct pool_task *a, struct pool_task *b)
{
    struct pool_task *root, **link = &root;
    while (a && b) {
        struct pool_task *top = starts_before(a, b) ? a : b;
        b = top == a ? b : a;
        a = top->other;
        top->other = top->next;
        *link = top;
        link = &top->next;
    }
    *link = a ? a : b;
    return root;
}

void queue_add(struct pool_task *task)
{
    struct pool_queue *queue = task->queue;
    struct pool *pool = queue->pool;
    if (!queue->first) {
        /* Time spent with nothing to do is not saved up, or a new queue could starve the rest. */
        if (queue->served_ns < pool->served_ns)
            queue->served_ns = pool->served_ns;
        queue->next = pool->ready;
        pool->ready = queue;
    }
    task->next = task->other = NULL;
    task->number = pool->task_count++;
    queue->first = merge(queue->first, task);
    pool->waiting++;
    pool->urgent_waiting += task->urgent;
    pthread_cond_signal(&pool->work);
    if (pool_needs_reserves(pool))
        pthread_cond_broadcast(&pool->reserve_work);
}

void queue_add_delayed(struct pool_task *task)
{
    struct pool *pool = task->queue->pool;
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
    if (pool->delayed == task)
        pthread_cond_broadcast(&pool->reserve_work);
}

void queue_add_due(struct pool *pool)
{
    uint64_t now = pool->delayed ? clock_ns() : 0;
    while (pool->delayed && pool->delayed->due_ns <= now) {
        struct pool_task *task = pool->delayed;
        pool->delayed = task->next;
        pool->delayed_count--;
        queue_add(task);
    }
}

bool queue_goes_before(const struct pool_queue *a, const struct pool_queue *b)
{
    if (a->running != b->running)
        return a->running < b->running;
    return a->served_ns <= b->served_ns;
}

struct pool_queue *queue_choose(const struct pool *pool)
{
    struct pool_queue *best = pool->ready;
    for (struct pool_queue *queue = best; queue; queue = queue->next)
        if (queue_goes_before(queue, best))
            best = queue;
    return best;
}

static struct pool_task *take_first(struct pool_queue *queue)
{
    struct pool *pool = queue->pool;
    struct pool_task *task = queue->first;
    queue->first = merge(task->next, task->other);
    if (!queue->first) {
        struct pool_queue **link = &pool->ready;
        while (*link != queue)
            link = &(*link)->next;
        *link = queue->next;
    }
    if (pool->served_ns < queue->served_ns)
        pool->served_ns = queue->served_ns;
    pool->waiting--;
    pool->urgent_waiting -= task->urgent;
    return task;
}

void queue_run_first(struct pool_queue *queue)
{
    struct pool *pool = queue->pool;
    struct pool_task *task = take_first(queue);
    queue->running++;
    if (pool->delayed) /* this worker may have been the one that watched the clock */
        pthread_cond_signal(&pool->work);
    if (queue->first && pool_needs_reserves(pool)) /* another task has come to the front */
        pthread_cond_broadcast(&pool->reserve_work);
    pthread_mutex_unlock(&pool->lock);
    uint64_t start = clock_ns();
    task->run(task);
    uint64_t spent = clock_ns() - start;
    pthread_mutex_lock(&pool->lock);
    queue->served_ns += spent;
    queue->running--;
    if (queue->first && pool_needs_reserves(pool)) /* it may now have nothing running */
        pthread_cond_broadcast(&pool->reserve_work);
    if (--queue->unfinished == 0 && queue->closed)
        free(queue);
}
