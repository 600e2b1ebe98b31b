/*
 * The inside of the engine, in the order that data flows:
 *
 *     file_record.c   a whole file in the cache
 *     intake.c        the queue of input, and the memory budget
 *     source.c        input becomes phases
 *     work.c          a selected phase: its estimate, and its equals within the job
 *     flight.c        a problem being solved, which several jobs may wait for
 *     finish.c        the outcome
 *
 * The engine's lock guards all that tasks share, and is taken before the pool's. Every queued
 * task, unfinished work and cache write holds a reference to its job.
 */
#ifndef XSCHED_JOB_INTERNAL_H
#define XSCHED_JOB_INTERNAL_H

#include <pthread.h>
#include <stddef.h>
#include <sys/queue.h>
#include <xxhash.h>

#include "common/job/job.h"
#include "common/job/policy.h"
#include "common/job/solver.h"

#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

struct engine {
    pthread_mutex_t lock;
    pthread_cond_t no_jobs;
    struct pool *pool;
    TAILQ_HEAD(, job) jobs; /* oldest first */
    void *flights;          /* a tsearch tree */
    uint64_t memory_budget;
    struct engine_load load;
};

/* A selected phase. Its task owns it until work_finish(), and the job after that. */
struct phase_task {
    struct pool_task task;
    struct job *job;
    struct phase *phase; /* dropped when finished, unless the outcome wants it */
    size_t charged;
    uint32_t id, transfers, destinations;
    struct hash hash;
    uint64_t hash_ns, footprint_ns;

    struct phase_task
        *equal; /* if this is set, that work of the same job has the next three fields */
    struct footprint *estimate;
    struct answer answer;
    uint32_t first_use; /* one more than the first index in the outcome with this answer */

    struct flight *flight;             /* locked: what it is waiting for */
    struct phase_task *next_passenger; /* locked */
    STAILQ_ENTRY(phase_task) link;     /* locked: in job->works */
};

/* Belongs to the intake's task until all is read. */
struct source {
    uint32_t tile_count;

    /* Of a snapshot. */
    struct snapshot_reader *reader;
    XXH3_state_t *hasher; /* with a cache */
    struct hash file;
    bool file_hashed;

    /* Of phases that come one by one. */
    uint32_t *ids;
    size_t id_count, id_room;
    uint64_t transfers, destinations;
};

struct intake {
    struct pool_task task;

    /* Locked. */
    STAILQ_HEAD(, input_piece) pieces;
    size_t queued_bytes, reader_bytes;
    bool ended;
    bool busy;        /* the task is queued or running */
    bool full;        /* the caller should hold back */
    bool paused;      /* by the memory budget */
    bool offered;     /* `offer` is being looked up */
    uint64_t idle_ns; /* since when it has had nothing to read */
    struct hash offer;
};

struct job {
    struct engine *engine;
    struct job_options options; /* phase_ids are its own, sorted */
    struct job_policy policy;
    uint32_t user;
    struct snapshot_limits limits;
    struct job_cache cache_calls;
    const struct job_cache *cache; /* NULL if this job does without */
    struct tracer *tracer;
    struct pool_queue *reading, *solving; /* two, so that neither starves the other */
    struct intake intake;
    struct source source;
    atomic_bool stopped; /* it has ended or been released; set under the lock */

    /* Locked. */
    TAILQ_ENTRY(job) link;
    uint32_t references;
    void (*wake)(void *context);
    void *context;
    enum job_state verdict; /* JOB_WORKING until it is done or has failed */
    struct error error;
    struct job_progress progress;
    uint64_t charged;
    uint64_t destinations; /* of the selected phases so far */
    STAILQ_HEAD(, phase_task) works;
    void *distinct_works;               /* a tsearch tree */
    struct pool_task *held, *last_held; /* by the pipeline option */
    uint32_t wave;                      /* tasks let go from those, and not yet back or finished */

    /* The last task's. */
    struct pool_task finish;
    struct job_outcome *outcome;
    struct cache_key file_key;
    struct cache_write file_write;
    struct span file_span;
};

static inline void job_lock(const struct job *job)
{
    pthread_mutex_lock(&job->engine->lock);
}

static inline void job_unlock(const struct job *job)
{
    pthread_mutex_unlock(&job->engine->lock);
}

static inline size_t footprint_size(const struct footprint *footprint)
{
    return sizeof *footprint + footprint->row_count * sizeof footprint->rows[0];
}

/* job.c */
void job_drop(struct job *job); /* a reference */
void job_fail(struct job *job, const struct error *error);
void job_succeed(struct job *job); /* with job->outcome */
void job_wake_locked(const struct job *job);
void job_submit_locked(const struct job *job, struct pool_queue *queue, struct pool_task *task);
int compare_phase_ids(const void *a, const void *b);

/* Sets one part of the job's memory, of which `charged` keeps count, to `bytes`. */
void job_charge_locked(struct job *job, size_t *charged, size_t bytes);

/* file_record.c */
struct job_outcome *file_record_find(const struct job *job, struct hash file);
bool file_record_make(struct job *job); /* fills in file_key and file_write */

/* intake.c */
void intake_init(struct intake *intake);
void intake_clear(struct intake *intake);

/* source.c */
bool source_take_bytes(struct job *job, const void *bytes, size_t size, struct error *error);
/* A NULL phase is one that failed to load, with `error`. */
bool source_take_phase(struct job *job, uint32_t id, struct phase *phase, struct error *error);
bool source_end(struct job *job, struct error *error);
void source_clear(struct source *source);

/* work.c. work_add() is a phase_sink whose context is the job. */
bool work_add(void *context, uint32_t id, struct phase *phase, struct error *error);
void work_advance_locked(struct job *job); /* starts whatever a change of state allows */
struct solver_input work_problem(const struct phase_task *work, const atomic_bool *cancel);
void work_hold(struct job *job, struct pool_task *task);              /* until the next wave */
void work_finish(struct phase_task *work, const struct error *error); /* NULL for success */
void works_free(struct job *job);

/* flight.c. flight_board() ends in work_finish(), sooner or later and on any thread. */
void flight_board(struct phase_task *work);
void flight_abandon_locked(struct flight *flight);

/* finish.c */
void finish_run(struct pool_task *task);

#endif
