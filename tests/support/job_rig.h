/* An engine with a cache in memory, and short ways to drive jobs on it. */
#ifndef XSCHED_TESTS_JOB_RIG_H
#define XSCHED_TESTS_JOB_RIG_H

#include <semaphore.h>
#include <unistd.h>

#include "common/job/job.h"
#include "tests/support/memory_cache.h"

/* The suite's deadline catches a condition that never comes true. */
#define WAIT_UNTIL(condition) \
    while (!(condition))      \
    usleep(500)

struct rig {
    struct engine *engine;
    struct memory_cache cache;
    uint32_t blockers;
    struct job_options options;    /* of the jobs that start next */
    struct snapshot_limits limits; /* likewise */
    uint32_t user;                 /* likewise */
};

void rig_open(struct rig *rig, uint32_t workers);
void rig_close(struct rig *rig);

/* Unicasts on 8 tiles. Each count is a problem of its own. */
struct phase *rig_phase(uint32_t transfers);

struct job *rig_start(struct rig *rig);

/* A job with all its input: a phase for each count up to the first 0, with ids from 0. */
struct job *rig_submit(struct rig *rig, const uint32_t *transfers);
#define SUBMIT(rig, ...) rig_submit(rig, (const uint32_t[]){__VA_ARGS__, 0})

/* Each waits for the job to end as it expects, and releases it. */
struct job_outcome *rig_outcome(struct job *job);
struct phase_figures rig_figures(struct job *job); /* of its first phase */
void rig_expect_failure(struct job *job, const char *message);

struct blocker {
    struct pool_task task;
    sem_t started, gate;
};

/* Takes up a worker, or with none free the reserve for searches, until the gate is posted. */
void rig_block_worker(struct rig *rig, struct blocker *blocker);

#endif
