#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/job/pool.h"
#include "tests/support/suite.h"

/* Tasks that write their names down in the order that they run. One worker runs them all. */
struct diary {
    char names[256];
    size_t count;
};

struct named_task {
    struct pool_task task;
    struct diary *diary;
    char name;
    sem_t *started, *gate; /* may be NULL */
};

static void run_named(struct pool_task *task)
{
    struct named_task *named = (struct named_task *)task;
    if (named->gate) {
        sem_post(named->started);
        sem_wait(named->gate);
    }
    named->diary->names[named->diary->count++] = named->name;
}

static struct named_task named(struct diary *diary, char name)
{
    return (struct named_task){.task.run = run_named, .diary = diary, .name = name};
}

static struct pool *pool_of(uint32_t workers)
{
    struct error error;
    struct pool *pool = pool_create(workers, &error);
    ck_assert_ptr_nonnull(pool);
    return pool;
}

START_TEST(a_short_queue_does_not_wait_for_a_long_one)
{
    struct pool *pool = pool_of(1);
    struct pool_queue *large = pool_queue_open(pool), *small = pool_queue_open(pool);
    struct diary diary = {0};
    struct named_task tasks[100], late = named(&diary, 's');
    sem_t started, gate;
    sem_init(&started, 0, 0);
    sem_init(&gate, 0, 0);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        tasks[i] = named(&diary, 'L');
        tasks[i].started = &started;
        tasks[i].gate = i == 0 ? &gate : NULL;
        pool_submit(large, &tasks[i].task);
    }
    sem_wait(&started);
    pool_submit(small, &late.task);
    struct pool_load load = pool_load(pool);
    ck_assert(load.workers == 1 && load.busy == 1 && load.queued == COUNT_OF(tasks));
    sem_post(&gate);
    pool_queue_close(large);
    pool_queue_close(small);
    pool_free(pool);
    ck_assert_uint_eq(diary.count, COUNT_OF(tasks) + 1);
    ck_assert_mem_eq(diary.names, "LsL", 3);
}

START_TEST(tasks_run_in_order_and_delayed_ones_no_sooner_than_asked)
{
    struct pool *pool = pool_of(1);
    struct pool_queue *queue = pool_queue_open(pool);
    struct diary diary = {0};
    struct named_task a = named(&diary, 'a'), b = named(&diary, 'b');
    struct named_task c = named(&diary, 'c'), d = named(&diary, 'd');
    uint64_t start = clock_ns();
    pool_submit(queue, &a.task);
    pool_submit(queue, &b.task);
    pool_submit_after(queue, &c.task, 10);
    pool_submit_after(queue, &d.task, 50);
    pool_queue_close(queue);
    pool_free(pool);
    ck_assert_str_eq(diary.names, "abcd");
    ck_assert_uint_ge(clock_ns() - start, 50 * NS_PER_MS);
}

START_TEST(a_queue_starts_look_ups_first_and_then_its_costliest)
{
    struct pool *pool = pool_of(1);
    struct pool_queue *queue = pool_queue_open(pool);
    struct diary diary = {0};
    struct named_task first = named(&diary, '>'), tasks[26];
    sem_t started, gate;
    sem_init(first.started = &started, 0, 0);
    sem_init(first.gate = &gate, 0, 0);
    pool_submit(queue, &first.task);
    sem_wait(&started);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        size_t place = i * 7 % COUNT_OF(tasks);
        tasks[i] = named(&diary, (char)('a' + place));
        tasks[i].task.kind = (enum task_kind)(TASK_LOOK_UP - place / 9);
        tasks[i].task.cost_ns = 9 - place % 9;
        pool_submit(queue, &tasks[i].task);
    }
    sem_post(&gate);
    pool_queue_close(queue);
    pool_free(pool);
    ck_assert_str_eq(diary.names, ">abcdefghijklmnopqrstuvwxyz");
}

struct endless_search {
    struct pool_task task;
    struct pool *pool;
    atomic_bool stop;
    sem_t started;
};

static void search_until_stopped(struct pool_task *task)
{
    struct endless_search *search = (struct endless_search *)task;
    pool_may_interrupt(search->pool, &search->stop);
    sem_post(&search->started);
    while (!search->stop)
        continue;
    pool_may_interrupt(search->pool, NULL);
}

START_TEST(a_search_that_outlasts_its_estimate_gives_way)
{
    struct pool *pool = pool_of(1);
    struct pool_queue *queues[] = {pool_queue_open(pool), pool_queue_open(pool),
                                   pool_queue_open(pool)};
    struct diary diary = {0};
    struct named_task blocker = named(&diary, 'b');
    sem_t started, gate;
    sem_init(blocker.started = &started, 0, 0);
    sem_init(blocker.gate = &gate, 0, 0);
    pool_submit(queues[0], &blocker.task);
    sem_wait(&started);
    struct endless_search searches[2];
    for (size_t i = 0; i < COUNT_OF(searches); i++) {
        searches[i] = (struct endless_search){
            .task = {.run = search_until_stopped, .cost_ns = 1 + i, .urgent = true}, .pool = pool};
        sem_init(&searches[i].started, 0, 0);
        pool_submit(queues[i + 1], &searches[i].task);
        sem_wait(&searches[i].started);
    }
    ck_assert(searches[0].stop && !searches[1].stop);
    searches[1].stop = true;
    sem_post(&gate);
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        pool_queue_close(queues[i]);
    pool_free(pool);
}

enum { FAN = 12, MEETING = 4 };

struct nest {
    struct pool_task task;
    struct pool *pool;
    struct runner runner;
    atomic_uint visits[FAN * FAN];
    atomic_uint workers_seen; /* a bit each */
    pthread_barrier_t barrier;
    sem_t done;
};

struct branch {
    struct nest *nest;
    size_t first;
};

static void visit_leaf(void *argument, size_t index)
{
    struct branch *branch = argument;
    branch->nest->visits[branch->first + index]++;
    branch->nest->workers_seen |= 1U << pool_worker_number(branch->nest->pool);
}

static void visit_branch(void *argument, size_t index)
{
    struct branch branch = {argument, index * FAN};
    runner_for_each(&branch.nest->runner, FAN, visit_leaf, &branch);
}

static void visit_all(struct pool_task *task)
{
    struct nest *nest = (struct nest *)task;
    for (int round = 0; round < 200; round++)
        runner_for_each(&nest->runner, FAN, visit_branch, nest);
    sem_post(&nest->done);
}

static void run_nest(struct nest *nest, uint32_t workers)
{
    nest->pool = pool_of(workers);
    nest->runner = pool_runner(nest->pool, NULL);
    sem_init(&nest->done, 0, 0);
    struct pool_queue *queue = pool_queue_open(nest->pool);
    pool_submit(queue, &nest->task);
    pool_queue_close(queue);
    sem_wait(&nest->done);
    ck_assert_uint_eq(pool_worker_number(nest->pool), 0);
    pool_free(nest->pool);
}

START_TEST(nested_loops_run_each_index_once_and_only_on_workers)
{
    for (uint32_t workers = 1; workers <= 5; workers++) {
        struct nest nest = {.task.run = visit_all};
        run_nest(&nest, workers);
        for (size_t i = 0; i < COUNT_OF(nest.visits); i++)
            ck_assert_uint_eq(nest.visits[i], 200);
        ck_assert_uint_eq(nest.workers_seen & ~((2U << workers) - 2), 0);
    }
}

static void meet(void *argument, size_t index)
{
    struct nest *nest = argument;
    (void)index;
    nest->workers_seen |= 1U << pool_worker_number(nest->pool);
    pthread_barrier_wait(&nest->barrier);
}

static void call_half(void *argument, size_t index)
{
    struct nest *nest = argument;
    (void)index;
    runner_for_each(&nest->runner, MEETING / 2, meet, nest);
}

static void call_meeting(struct pool_task *task)
{
    struct nest *nest = (struct nest *)task;
    runner_for_each(&nest->runner, 2, call_half, nest);
    sem_post(&nest->done);
}

START_TEST(idle_workers_join_outer_and_inner_loops)
{
    struct nest nest = {.task.run = call_meeting};
    pthread_barrier_init(&nest.barrier, NULL, MEETING);
    run_nest(&nest, MEETING);
    pthread_barrier_destroy(&nest.barrier);
    ck_assert_uint_eq(nest.workers_seen, 0x1e);
}

START_TEST(too_many_workers_are_refused)
{
    struct error error;
    ck_assert_ptr_null(pool_create(MAX_WORKERS + 1, &error));
    assert_contains(error.message, "1025 workers");
}

int main(void)
{
    return RUN_TESTS("pool", a_short_queue_does_not_wait_for_a_long_one,
                     tasks_run_in_order_and_delayed_ones_no_sooner_than_asked,
                     a_queue_starts_look_ups_first_and_then_its_costliest,
                     a_search_that_outlasts_its_estimate_gives_way,
                     nested_loops_run_each_index_once_and_only_on_workers,
                     idle_workers_join_outer_and_inner_loops, too_many_workers_are_refused);
}
