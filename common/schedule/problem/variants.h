/* The ways to send a phase that the options allow. */
#ifndef XSCHED_SCHEDULE_PROBLEM_VARIANTS_H
#define XSCHED_SCHEDULE_PROBLEM_VARIANTS_H

#include "common/schedule/problem/problem.h"

struct variants {
    const struct problem *given;                  /* the snapshot's own transfers */
    const struct problem *with_copies;            /* by WIDTHS_WITH_COPIES, or NULL */
    const struct problem *items[WIDTH_RULES + 1]; /* that and the rest, lowest bound first */
    uint32_t count;
};

struct variants list_variants(struct work *work, const struct shape *shape,
                              const struct schedule_options *options);

/* No schedule of the problem that the options allow is shorter. */
static inline int64_t proven_bound(const struct problem *problem,
                                   const struct schedule_options *options)
{
    return options->keep_transfers ? problem->whole_bound : problem->lower_bound;
}

/* Sets the two bounds, for the variant that the figures' strategy names. */
void set_bounds(const struct variants *variants, const struct schedule_options *options,
                struct plan_figures *figures);

#endif
