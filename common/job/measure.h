/* Timed runs of one phase, for --warmup, --iterations and --replay-cache. */
#ifndef XSCHED_JOB_MEASURE_H
#define XSCHED_JOB_MEASURE_H

#include "common/job/solver.h"

/*
 * Solves the problem, which has no cache, as often as the options say, and fails if two runs
 * differ. For a replay, `original` has the phase before it moved. The answer starts zeroed, and the
 * caller clears it either way.
 */
bool measure_problem(const struct solver_input *problem, const struct solver_input *original,
                     const struct job_options *options, struct answer *answer, struct error *error);

#endif
