/* One phase's way from a problem to a verified table, a stage at a time. It takes no lock. */
#ifndef XSCHED_JOB_SOLVER_H
#define XSCHED_JOB_SOLVER_H

#include "common/job/cache.h"
#include "common/job/options.h"
#include "common/job/tracer.h"
#include "common/table/footprint.h"

/* The phase and the cache must outlive whatever is given this. */
struct solver_input {
    const struct phase *phase;
    uint32_t id;      /* for the trace */
    struct hash hash; /* needed only with a cache */
    struct schedule_options options;
    bool want_selected;
    const struct job_cache *cache; /* may be NULL */
    struct tracer *tracer;         /* may be NULL */
    struct runner runner;
};

struct answer {
    struct phase_figures figures; /* from `solution` on */
    struct row_table *table;
    struct phase *selected;
    struct footprint *footprint; /* of the table */
};

/* Starts zeroed but for `problem`, with `stage` at STAGE_LOOK_UP. It must not move. */
struct solver {
    struct solver_input problem;
    enum stage stage;
    struct answer answer;
    uint64_t codegen_ns; /* so far */

    struct plan *plan;
    bool has_shape_key;
    bool local_plan_rejected;
    struct cache_key problem_key;
    struct farm_request farm; /* holds the shape's key, with or without a farm */
    uint64_t deferred_ns;     /* when the farm first said to come back */
    bool farm_waits;          /* for farm_finish */
};

enum solver_step {
    STEP_ON,    /* call again, for the next stage */
    STEP_LATER, /* call again after farm.retry_ms */
    STEP_DONE,  /* the answer is complete */
    STEP_FAILED,
};

enum solver_step solver_step(struct solver *solver, struct error *error);

/* What the cache should keep of a complete answer, borrowed from the solver. False if nothing. */
bool solver_cache_write(const struct solver *solver, struct cache_write *write);

/* Frees all that it holds, the answer too. */
void solver_clear(struct solver *solver);

void answer_clear(struct answer *answer);

/* For a phase that only had to find the table, or an equal phase that has it. */
void figures_set_shared(struct phase_figures *figures, uint64_t look_up_ns);

#endif
