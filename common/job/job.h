/*
 * A job turns a snapshot into verified row tables. The daemon, `submit --local` and the library
 * all run this one pipeline, on the workers of an engine:
 *
 *     bytes -> phase -> key -> (hit) ------------------------------------> outcome
 *                           -> (miss) schedule -> encode -> verify -> store -^
 *
 * No function here parses, computes or waits, so an event loop can drive a job: start it, and each
 * time that `wake` is called, poll it and do what its state asks. Equal phases in flight are
 * computed once, within a job and across the jobs of an engine.
 */
#ifndef XSCHED_JOB_JOB_H
#define XSCHED_JOB_JOB_H

#include <stddef.h>

#include "common/job/cache.h"
#include "common/job/options.h"
#include "common/job/outcome.h"
#include "common/job/pool.h"
#include "common/snapshot/limits.h"

struct engine;
struct job;

struct engine_load {
    struct pool_load pool;
    uint64_t memory_bytes; /* input, phases and results that jobs hold */
    uint32_t paused_jobs;  /* that wait for memory now */
    uint64_t pauses;       /* how often a job has had to */
    uint64_t joins;        /* how often a phase was being solved for another job already */
};

/* 0 workers means one a core. */
struct engine *engine_create(uint32_t workers, struct error *error);

/*
 * Every job must have been released. Waits for their workers to stop and for their cache writes
 * to be done, so the cache must still be running. Accepts NULL.
 */
void engine_free(struct engine *engine);

/* As what jobs hold nears this, they stop reading (budget.c). At first there is no limit. */
void engine_set_memory_budget(struct engine *engine, uint64_t bytes);

struct engine_load engine_load(struct engine *engine);
struct pool *engine_pool(struct engine *engine); /* for the caller's own tasks */

/* job_start() copies all that this points to. */
struct job_setup {
    const struct job_options *options;
    const struct snapshot_limits *limits; /* NULL for the defaults */
    const struct job_cache *cache;        /* NULL for none; its context must outlive the engine */

    /*
     * Says that the state may have changed. It is called on any thread, with a lock held, so it
     * should only signal (uv_async_send, say). It is never called after job_release() returns.
     */
    void (*wake)(void *context);
    void *context;

    uint32_t user; /* who asks; a job trusts only what jobs of the same user stored (key.h) */
};

enum job_state {
    JOB_HUNGRY,  /* give it input, or end the input */
    JOB_WORKING, /* wait: it is looking up the file, has input enough for now, or has it all */
    JOB_DONE,    /* take the outcome; what is to be stored has been committed */
    JOB_FAILED,  /* see job_error(); this can come before the input has ended */
};

struct job_progress {
    uint64_t bytes_read;
    uint32_t phases_read, phases_done; /* of those selected */
    bool all_read;
};

struct job *job_start(struct engine *engine, const struct job_setup *setup, struct error *error);

/*
 * Optional, before any input: asks the cache for the file whose bytes, as they would be fed, have
 * this XXH3-128. The job works, and is then done or hungry. Nothing is stored under this hash.
 */
void job_offer_file(struct job *job, struct hash file);

/*
 * Input is either a snapshot's bytes, plain or compressed and cut anywhere, or phases one by one.
 * Each call takes over its malloc'ed bytes or its reference. A job accepts input in any state, but
 * a caller that feeds only a hungry job has bounded memory. Faults show as JOB_FAILED.
 */
void job_feed(struct job *job, void *bytes, size_t size);
void job_feed_phase(struct job *job, uint32_t id, struct phase *phase);
void job_end_input(struct job *job);

/* The next part of a phase in stored form, which has `total` bytes in all. */
void job_feed_stored(struct job *job, uint32_t id, size_t total, void *bytes, size_t size);

/* `progress` may be NULL. Progress alone wakes nobody: poll it on a timer. */
enum job_state job_poll(struct job *job, struct job_progress *progress);

struct job_outcome *job_take_outcome(struct job *job); /* once, when JOB_DONE; the caller's */
const struct error *job_error(const struct job *job);  /* when JOB_FAILED; it names no file */

/* Cancels whatever is unfinished and no other job wants. Accepts NULL. */
void job_release(struct job *job);

#endif
