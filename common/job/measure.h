/* Timed runs of one phase, for --warmup, --iterations and --replay-cache. */
#ifndef XSCHED_JOB_MEASURE_H
#define XSCHED_JOB_MEASURE_H

#include "common/job/solver.h"

/*
 * Orders and solves the listed phase, with no cache, as often as the options say, and fails if two
 * runs differ. For a replay, `original` is the listed phase before it moved. The answer starts
 * zeroed, and the caller clears it either way.
 */
bool measure_problem(const struct solver_input *problem, struct phase *original,
                     const struct job_options *options, struct answer *answer, struct error *error);

#endif
