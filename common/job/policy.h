/* What a job's options mean for the pipeline, decided once, when the job starts. */
#ifndef XSCHED_JOB_POLICY_H
#define XSCHED_JOB_POLICY_H

#include "common/job/options.h"

struct job_policy {
    enum job_goal goal;
    bool timed;            /* each phase is solved several times over, for its timings */
    bool uses_cache;       /* to look up and to store */
    bool shares_within;    /* equal phases of the job are solved once */
    bool shares_across;    /* and so are those of other jobs that run at the same time */
    bool reads_first;      /* no phase starts until all are read; they then go in waves */
    bool stage_by_stage;   /* a wave is one stage of every phase, and not the whole of one phase */
    bool may_use_reserves; /* the pool's, when every worker is busy */
};

struct job_policy job_policy_of(const struct job_options *options);

#endif
