/*
 * The inside of the engine, in the order that data flows. A file calls only those below it.
 *
 *     job.c           a job's start and its end
 *     intake.c        the queue of input
 *     source.c        input becomes phases
 *     finish.c        the outcome
 *     file_record.c   a whole file in the cache
 *     phase_task.c    a selected phase: its equals within the job, its estimate and its look-up
 *     computation.c   a problem being solved, which several jobs may wait for
 *     state.c         what they all share: the verdict, references, and which task starts when
 *     budget.c        the memory that jobs hold
 *
 * The engine's lock guards all that tasks share, and is taken before the pool's. Every queued
 * task, unfinished phase and cache write holds a reference to its job.
 */
#ifndef XSCHED_JOB_INTERNAL_H
#define XSCHED_JOB_INTERNAL_H

#include <pthread.h>
#include <stddef.h>
#include <sys/queue.h>

#include "common/base/hash_parts.h"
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
    void *computations;     /* a tsearch tree of those that other jobs may wait for */
    uint64_t memory_budget;
    struct engine_load load;
};

/* Who still wants a computation. */
struct demand {
    uint32_t phases; /* locked: of jobs that have not stopped */
    atomic_bool cancel;
};

/* A selected phase. Its task owns it until phase_task_end(), and the job after that. */
struct phase_task {
    struct pool_task queued;
    struct job *job;
    struct phase *phase;   /* as the caller listed it; dropped at the end, unless it is wanted */
    struct phase *ordered; /* in canonical order, as it is scheduled; dropped at the end */
    size_t charged;
    uint32_t id, transfers, destinations, iterations;
    char label[PHASE_LABEL_SIZE];  /* set by the source when all is read */
    struct hash listed_hash, hash; /* of `phase`, and of `ordered` */
    uint64_t hash_ns, footprint_ns;

    struct phase_task *twin; /* of the same job, with the same list; it has all that follows */
    struct footprint *estimate;
    struct phase_task *equal; /* of the same job, with the same problem; it has the next two */
    struct answer answer;
    uint32_t first_use; /* one more than the first index in the outcome with this answer */

    /* Locked. */
    struct demand *demand; /* of the computation that it waits for */
    struct phase_task *next_waiter;
    STAILQ_ENTRY(phase_task) link;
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
    struct cache_bytes stored; /* as much as has come of a phase in stored form */
};

struct intake {
    struct pool_task task;

    /* Locked. */
    STAILQ_HEAD(, input_piece) pieces;
    size_t queued_bytes, source_bytes;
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
    atomic_bool stopped;              /* it has ended or been released; set under the lock */
    void (*destroy)(struct job *job); /* when the last reference goes */

    /* Locked. */
    TAILQ_ENTRY(job) link;
    uint32_t references;
    void (*wake)(void *context);
    void *context;
    enum job_state verdict; /* JOB_WORKING until it is done or has failed */
    struct error error;
    struct job_progress progress;
    uint64_t charged;
    size_t recalled_bytes; /* the part of that which is tables of a whole file's hit */
    STAILQ_HEAD(, phase_task) phases;
    void *distinct_lists, *distinct_problems; /* tsearch trees of phases */
    struct pool_task *held, *last_held;       /* until their wave */
    uint32_t wave; /* tasks let go from those, and not yet back or finished */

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

static inline struct phase_task *estimate_holder(struct phase_task *task)
{
    return task->twin ? task->twin : task;
}

static inline struct phase_task *answer_holder(struct phase_task *task)
{
    struct phase_task *first = estimate_holder(task);
    return first->equal ? first->equal : first;
}

/* intake.c */
void intake_init(struct intake *intake);
void intake_clear(struct intake *intake);

/* source.c. The first takes bytes for a few milliseconds, and says how many. */
bool source_take_bytes(struct job *job, const void *bytes, size_t *size, struct error *error);
bool source_take_phase(struct job *job, uint32_t id, struct phase *phase, struct error *error);
bool source_take_stored(struct job *job, uint32_t id, size_t total, struct cache_bytes part,
                        struct error *error);
bool source_end(struct job *job, struct error *error);
size_t source_memory(const struct source *source);
void source_clear(struct source *source);
int compare_phase_ids(const void *a, const void *b);

/* finish.c */
void finish_run(struct pool_task *task);

/* file_record.c */
struct job_outcome *file_record_find(struct job *job, struct hash file);
bool file_record_make(struct job *job); /* fills in file_key and file_write */

/* phase_task.c. phase_task_add() is a phase_sink whose context is the job. */
bool phase_task_add(void *context, uint32_t id, struct phase *phase, struct error *error);
void phase_tasks_free(struct job *job);

/* computation.c. The first ends in phase_task_end(), sooner or later and on any thread. */
void computation_await(struct phase_task *task);
struct solver_input solver_input_of(const struct phase_task *task, const atomic_bool *cancel);

/* state.c */
void job_drop(struct job *job); /* a reference */
void job_stop_locked(struct job *job);
void job_fail(struct job *job, const struct error *error);
void job_succeed(struct job *job); /* with job->outcome */
void job_wake_locked(const struct job *job);
void job_submit_locked(const struct job *job, struct pool_queue *queue, struct pool_task *task);
void job_submit(const struct job *job, struct pool_task *task); /* to its queue for phases */
void job_hold_locked(struct job *job, struct pool_task *task);  /* until the next wave */
void job_advance_locked(struct job *job); /* starts whatever a change of state allows */
void phase_task_end(struct phase_task *task, const struct error *error); /* NULL for success */

/* budget.c. Sets one part of the job's memory, of which `charged` keeps count, to `bytes`. */
void budget_charge_locked(struct job *job, size_t *charged, size_t bytes);
void budget_charge_phase_locked(struct phase_task *task);
bool budget_is_tight_locked(const struct engine *engine);
bool budget_lets_read_locked(const struct job *job);

#endif
