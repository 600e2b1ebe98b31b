/* Records which worker did what and when. Every function accepts a NULL tracer, and does nothing.
 */
#ifndef XSCHED_JOB_TRACER_H
#define XSCHED_JOB_TRACER_H

#include "common/job/outcome.h"
#include "common/job/pool.h"

struct tracer;

/* One task on the calling thread. It must not move between begin and end. */
struct span {
    struct tracer *tracer;
    struct trace_event event; /* start_ns is a time of clock_ns(), with or without a tracer */
    struct runner inner;
};

struct tracer *tracer_create(struct pool *pool);
void tracer_free(struct tracer *tracer);

/* Moves the events into the outcome. False if any was lost for want of memory. */
bool tracer_deliver(struct tracer *tracer, struct job_outcome *outcome);

/* `phase_id` is NULL for a task that belongs to no one phase. */
struct span span_begin(struct tracer *tracer, enum stage stage, const uint32_t *phase_id);

/* `inner`, with the help that other workers give recorded too. */
struct runner span_runner(struct span *span, struct runner inner);

/* Returns its length. The event goes to the thread that ends it. */
uint64_t span_end(const struct span *span);

#endif
