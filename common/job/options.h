/* What a job is asked to do. */
#ifndef XSCHED_JOB_OPTIONS_H
#define XSCHED_JOB_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/schedule/schedule.h"

enum { MAX_TIMED_RUNS = 100000 }; /* of `warmup`, and of `iterations` */

/* How far the phases of a job overlap. The rows are the same in all three. */
enum pipeline {
    PIPELINE_DAG,      /* each stage of each phase starts as soon as it can */
    PIPELINE_PHASED,   /* all phases end a stage before any starts the next */
    PIPELINE_SEPARATE, /* the input is read, then the phases run one at a time */
};

/* Zero is the default of every field but schedule.effort; start from job_default_options(). */
struct job_options {
    struct schedule_options schedule;
    const uint32_t *phase_ids; /* the phases to select, in any order; none means all */
    uint32_t phase_id_count;
    bool first_iteration_only;
    bool footprint_only; /* estimates alone: nothing is scheduled */
    bool no_cache;

    /* Measuring. Any of these bypasses the cache and the sharing of equal phases. */
    uint32_t warmup;     /* untimed runs */
    uint32_t iterations; /* timed runs; 0 for an ordinary job */
    bool replay_cache;   /* schedule once untimed, move the phase, and time the plan's reuse */
    int32_t relocate_by; /* bytes; with replay_cache */

    /* What the outcome holds beside the figures. */
    bool want_tables;
    bool want_phases;
    bool want_selected;
    bool want_trace;

    enum pipeline pipeline;
};

static inline struct job_options job_default_options(void)
{
    return (struct job_options){.schedule.effort = EFFORT_DEFAULT};
}

/* Refuses values out of range, so options may come from anyone. job_start() calls it. */
bool job_options_check(const struct job_options *options, struct error *error);

bool job_options_measure(const struct job_options *options);
bool job_options_use_cache(const struct job_options *options);

/* Whether job_offer_file() can hit, and so whether hashing the file first is worth the time. */
bool job_options_allow_file_hit(const struct job_options *options);

#endif
