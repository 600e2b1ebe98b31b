#include "common/job/tracer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/clock.h"

/* A loop can have thousands of steps. Those that a helper runs this close together are one event.
 */
enum { JOIN_GAP_NS = 50000 };

struct tracer {
    pthread_mutex_t lock;
    struct pool *pool;
    uint64_t origin_ns;
    struct trace_event *events;
    size_t count, room;
    bool incomplete;
    size_t latest[MAX_WORKER_NUMBER + 1]; /* by worker: one more than the index of its last event */
};

struct traced_loop {
    const struct span *span;
    runner_task *task;
    void *argument;
    uint32_t spreader;
};

struct tracer *tracer_create(struct pool *pool)
{
    struct tracer *tracer = calloc(1, sizeof *tracer);
    if (!tracer)
        return NULL;
    pthread_mutex_init(&tracer->lock, NULL);
    tracer->pool = pool;
    tracer->origin_ns = clock_ns();
    return tracer;
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    pthread_mutex_destroy(&tracer->lock);
    free(tracer->events);
    free(tracer);
}

bool tracer_deliver(struct tracer *tracer, struct job_outcome *outcome)
{
    if (!tracer)
        return true;
    pthread_mutex_lock(&tracer->lock);
    outcome->events = tracer->events;
    outcome->event_count = tracer->count;
    tracer->events = NULL;
    tracer->count = tracer->room = 0;
    memset(tracer->latest, 0, sizeof tracer->latest);
    bool whole = !tracer->incomplete;
    pthread_mutex_unlock(&tracer->lock);
    return whole;
}

static bool continues(const struct trace_event *last, const struct trace_event *event)
{
    return last->helping && event->helping && last->phase_id == event->phase_id &&
           last->stage == event->stage && last->start_ns <= event->start_ns &&
           event->start_ns < last->end_ns + JOIN_GAP_NS;
}

static void record(struct tracer *tracer, struct trace_event event)
{
    event.worker = pool_worker_number(tracer->pool);
    event.start_ns -= tracer->origin_ns;
    event.end_ns -= tracer->origin_ns;
    pthread_mutex_lock(&tracer->lock);
    size_t *latest = &tracer->latest[event.worker];
    struct trace_event *last = *latest ? &tracer->events[*latest - 1] : NULL;
    /* A store begins in the writer's queue, but has the thread only when the one before is done. */
    if (last && event.stage == STAGE_STORE && event.start_ns < last->end_ns)
        event.start_ns = last->end_ns < event.end_ns ? last->end_ns : event.end_ns;
    if (last && continues(last, &event)) {
        last->end_ns = event.end_ns;
    } else if (ARRAY_RESERVE(tracer->events, tracer->room, tracer->count + 1)) {
        tracer->events[tracer->count++] = event;
        *latest = tracer->count;
    } else {
        tracer->incomplete = true;
    }
    pthread_mutex_unlock(&tracer->lock);
}

struct span span_begin(struct tracer *tracer, enum stage stage, const uint32_t *phase_id)
{
    return (struct span){.tracer = tracer,
                         .event = {.start_ns = clock_ns(),
                                   .phase_id = phase_id ? *phase_id : 0,
                                   .worker = tracer ? pool_worker_number(tracer->pool) : 0,
                                   .stage = stage,
                                   .has_phase = phase_id != NULL}};
}

uint64_t span_end(const struct span *span)
{
    struct trace_event event = span->event;
    event.end_ns = clock_ns();
    if (span->tracer)
        record(span->tracer, event);
    return event.end_ns - event.start_ns;
}

static void traced_step(void *argument, size_t index)
{
    const struct traced_loop *loop = argument;
    struct span help = *loop->span;
    help.event.start_ns = clock_ns();
    help.event.helping = true;
    loop->task(loop->argument, index);
    /* The time of these two workers is inside an event already. */
    uint32_t worker = pool_worker_number(help.tracer->pool);
    if (worker != loop->spreader && worker != help.event.worker)
        span_end(&help);
}

static void traced_spread(void *context, size_t count, runner_task *task, void *argument)
{
    const struct span *span = context;
    struct traced_loop loop = {span, task, argument, pool_worker_number(span->tracer->pool)};
    runner_for_each(&span->inner, count, traced_step, &loop);
}

struct runner span_runner(struct span *span, struct runner inner)
{
    if (!span->tracer || !inner.spread)
        return inner;
    span->inner = inner;
    return (struct runner){traced_spread, span, inner.cancel};
}
