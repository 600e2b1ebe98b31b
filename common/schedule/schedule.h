/*
 * The scheduler, as the rest of the program sees it:
 *
 *     phase --shape_create--> shape --plan_search--> plan --plan_encode--> row table
 *
 * A shape is a phase without its addresses, so a phase that has only moved in memory has the same
 * shape, and encoding the old plan gives the rows of a cold run. Every result depends on the
 * arguments and SCHEDULER_VERSION alone, never on the runner. See docs/scheduler.md.
 */
#ifndef XSCHED_SCHEDULE_SCHEDULE_H
#define XSCHED_SCHEDULE_SCHEDULE_H

#include <stddef.h>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/runner.h"
#include "common/schedule/options.h"
#include "common/snapshot/phase.h"
#include "common/table/table.h"

/* Goes up whenever any phase would get other rows. */
enum { SCHEDULER_VERSION = 2 };

enum { STRATEGY_NAME_SIZE = 32 };

/* The report's figures that only the search knows. */
struct plan_figures {
    uint32_t initial_horizon;
    uint32_t improvements;
    uint32_t endpoint_bound;
    uint32_t lower_bound;
    char strategy[STRATEGY_NAME_SIZE]; /* lower-case letters, digits, '-' and '+' */
};

struct shape;
struct plan;

/* The shape borrows the phase, which must outlive it, and come from phase_canonical_order(). */
struct shape *shape_create(const struct phase *phase, const struct runner *runner,
                           struct error *error);
bool shape_hash(const struct shape *shape, const struct schedule_options *options,
                struct hash *hash, struct error *error);
void shape_free(struct shape *shape); /* accepts NULL */

/* Transfers of which each must wait for the one before (R11). */
struct dependency_chain {
    uint32_t transfers, words;      /* both 0 if no transfer depends on another */
    uint32_t cycles;                /* roughly, from the first one's start to the last one's end */
    uint32_t first_tile, last_tile; /* the sources of those two */
};

bool shape_longest_chain(const struct shape *shape, struct dependency_chain *chain,
                         struct error *error);

/* Fails with ERROR_LIMIT past MAX_HORIZON or max_row_words. */
struct plan *plan_search(const struct shape *shape, const struct schedule_options *options,
                         const struct runner *runner, struct error *error);
const struct plan_figures *plan_figures(const struct plan *plan);
void plan_set_figures(struct plan *plan, const struct plan_figures *figures);
void plan_free(struct plan *plan); /* accepts NULL */

/* About what plan_search and plan_encode would give, for much less work. The bound is exact. */
struct plan_cost {
    uint32_t horizon, lower_bound, row_words;
};

bool plan_estimate(const struct shape *shape, const struct schedule_options *options,
                   const struct runner *runner, struct plan_cost *cost, struct error *error);

/*
 * A plan that was searched for this phase's shape always encodes. Any other that plan_load
 * accepts gives an error or some table, safely; only the verifier can say that a table is right.
 */
struct row_table *plan_encode(const struct plan *plan, const struct phase *phase,
                              const struct runner *runner, struct error *error);

/* The plan's versioned stored form, which lives as long as the plan does. */
const void *plan_bytes(const struct plan *plan, size_t *size);

/* Copies a stored plan, trusting none of it: every index and length is checked against the phase.
 */
struct plan *plan_load(const void *bytes, size_t size, const struct phase *phase,
                       struct error *error);

/*
 * For a plan that was searched elsewhere: fails with ERROR_INPUT if it changes a width or splits a
 * transfer against the options, and sets its two bounds as a search would. Row sizes are not
 * checked.
 */
bool plan_check(struct plan *plan, const struct shape *shape,
                const struct schedule_options *options, const struct runner *runner,
                struct error *error);

/* The phase as the plan sends it: at the widths that it chose, and split as those needed. */
struct phase *plan_selected_phase(const struct plan *plan, const struct phase *phase,
                                  struct error *error);

/* The same, in the order of the list that phase_canonical_order() gave these origins for. */
struct phase *plan_selected_list(const struct plan *plan, const struct phase *phase,
                                 const uint32_t *origins, struct error *error);

#endif
