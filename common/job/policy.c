#include "common/job/policy.h"

enum job_goal job_options_goal(const struct job_options *options)
{
    if (options->footprint_only)
        return GOAL_FOOTPRINT;
    return options->cost_only ? GOAL_COST : GOAL_ROWS;
}

bool job_options_timed(const struct job_options *options)
{
    return options->warmup || options->iterations || options->replay_cache;
}

struct job_policy job_policy_of(const struct job_options *options)
{
    struct job_policy policy = {
        .goal = job_options_goal(options),
        .reads_first = options->pipeline != PIPELINE_DAG,
        .stage_by_stage = options->pipeline == PIPELINE_PHASED,
    };
    policy.timed = policy.goal == GOAL_ROWS && job_options_timed(options);
    policy.uses_cache = policy.goal == GOAL_ROWS && !policy.timed && !options->no_cache;
    policy.shares_within = policy.goal != GOAL_FOOTPRINT && !policy.timed;
    /*
     * Another job's result may have come from the cache, a job in waves would hold others up, and
     * a selected phase follows the order of its caller's list.
     */
    policy.shares_across = policy.uses_cache && !policy.reads_first && !options->want_selected;
    policy.may_use_reserves = !policy.timed;
    return policy;
}

bool job_options_allow_file_hit(const struct job_options *options)
{
    return job_policy_of(options).uses_cache && !options->want_phases && !options->want_selected;
}
