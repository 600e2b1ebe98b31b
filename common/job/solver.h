/* One phase's way from a problem to a verified table, a stage at a time. It takes no lock. */
#ifndef XSCHED_JOB_SOLVER_H
#define XSCHED_JOB_SOLVER_H

#include "common/job/cache.h"
#include "common/job/forms.h"
#include "common/job/options.h"
#include "common/job/tracer.h"
#include "common/table/footprint.h"

/* The phases and the cache must outlive whatever is given this. */
struct solver_input {
    const struct phase *phase; /* in canonical order: what is scheduled, and what `hash` is of */
    struct phase *listed;      /* in the caller's order: what the rows are verified against */
    uint32_t id;               /* for the trace */
    struct hash hash;          /* needed only with a cache */
    uint32_t user;
    struct schedule_options options;
    bool cost_only, want_selected;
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

enum solver_state {
    SOLVE_LOOK_UP,   /* a table */
    SOLVE_FIND_PLAN, /* in the cache, or else have one fetched */
    SOLVE_FETCHED,   /* farm.plan has come */
    SOLVE_SEARCH,    /* the only step that may be long. If it is cancelled, it can be taken again */
    SOLVE_ENCODE,
    SOLVE_VERIFY,
};

/* Starts zeroed but for `problem`. It must not move. */
struct solver {
    struct solver_input problem;
    enum solver_state next;
    struct answer answer;
    uint64_t codegen_ns; /* so far */

    struct forms forms;
    struct plan *plan;
    bool local_plan_rejected;
    struct cache_key problem_key;
    struct farm_request farm; /* holds the shape's key, with or without a farm */
    uint64_t deferred_ns;     /* when the farm first said to come back */
    bool farm_waits;          /* for farm_finish */
};

enum solver_step {
    STEP_ON,    /* call again */
    STEP_FETCH, /* give `farm` to farm_fetch, and then call solver_fetched() */
    STEP_QUEUE, /* not from the solver: its caller wants the next step to wait its turn */
    STEP_LATER, /* call again after farm.retry_ms */
    STEP_DONE,  /* the answer is complete */
    STEP_FAILED,
};

enum solver_step solver_step(struct solver *solver, struct error *error);
enum stage solver_stage(const struct solver *solver); /* of the next step */
void solver_fetched(struct solver *solver);
void solver_drop_shape(struct solver *solver); /* it is made again if it is needed */

/* The first step alone. On a miss the answer, which starts zeroed, gets no table. */
bool solver_find_table(const struct solver_input *problem, uint64_t spent_ns, struct answer *answer,
                       struct error *error);

/* What the cache should keep of a complete answer, borrowed from the solver. False if nothing. */
bool solver_cache_write(const struct solver *solver, struct cache_write *write);

/* Frees all that it holds, the answer too. */
void solver_clear(struct solver *solver);

void answer_clear(struct answer *answer);

/* For a phase that only had to find the table, or an equal phase that has it. */
void figures_set_shared(struct phase_figures *figures, uint64_t look_up_ns);

#endif
