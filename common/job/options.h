/* What a job is asked to do. The options themselves are in options.def. */
#ifndef XSCHED_JOB_OPTIONS_H
#define XSCHED_JOB_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/job/field.h"
#include "common/schedule/schedule.h"

enum { MAX_TIMED_RUNS = 100000 }; /* of `warmup`, and of `iterations` */

/* How far the phases of a job overlap. The rows are the same in all three. */
enum pipeline {
    PIPELINE_DAG,      /* each stage of each phase starts as soon as it can */
    PIPELINE_PHASED,   /* all phases end a stage before any starts the next */
    PIPELINE_SEPARATE, /* the input is read, then the phases run one at a time */
};

/* Start from job_default_options(). */
struct job_options {
    struct schedule_options schedule;
    const uint32_t *phase_ids; /* the phases to select, in any order; none means all */
    uint32_t phase_id_count;

#define PHASE_OPTION(type, member, ...) type member;
#define RUN_OPTION PHASE_OPTION
#define OUTPUT_OPTION(member, name) bool member;
#include "common/job/options.def"
#undef PHASE_OPTION
#undef RUN_OPTION
#undef OUTPUT_OPTION
};

struct job_options job_default_options(void);

/* Refuses values out of range, so options may come from anyone. job_start() calls it. */
bool job_options_check(const struct job_options *options, struct error *error);

/* How far a job takes its phases. These are bits, so that a figure can name several. */
enum job_goal { GOAL_FOOTPRINT = 1, GOAL_COST = 2, GOAL_ROWS = 4 };

enum job_goal job_options_goal(const struct job_options *options);

/* Whether they ask for each phase to be run under the clock. */
bool job_options_timed(const struct job_options *options);

/* Whether job_offer_file() can hit, and so whether hashing the file first is worth the time. */
bool job_options_allow_file_hit(const struct job_options *options);

enum option_effect { CHANGES_ROWS, CHANGES_PHASES, CHANGES_NO_RESULT };

/* A line of either options.def. */
struct job_option {
    struct field field; /* in struct job_options, under its protocol name */
    enum option_effect effect;
    int64_t least, most; /* of a number or an enum; the default may lie outside */
};

/* In the order of the two files. It ends with a zeroed entry. */
extern const struct job_option job_option_table[];

const struct job_option *job_option_find(const char *name); /* NULL if there is none */

#endif
