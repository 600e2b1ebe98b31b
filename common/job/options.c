#include "common/job/options.h"

#include "common/machine/memory.h"

bool job_options_check(const struct job_options *options, struct error *error)
{
    if ((unsigned)options->schedule.effort > EFFORT_MAX)
        return error_set(error, ERROR_INPUT, "unknown effort");
    if ((unsigned)options->schedule.objective > OBJECTIVE_SIZE)
        return error_set(error, ERROR_INPUT, "unknown objective");
    if ((unsigned)options->pipeline > PIPELINE_SEPARATE)
        return error_set(error, ERROR_INPUT, "unknown pipeline");
    if (options->warmup > MAX_TIMED_RUNS || options->iterations > MAX_TIMED_RUNS)
        return error_set(error, ERROR_LIMIT, "more than %d runs of each phase", MAX_TIMED_RUNS);
    if (options->relocate_by % WORD_BYTES != 0)
        return error_set(error, ERROR_INPUT, "a move of %d bytes is not a whole number of words",
                         options->relocate_by);
    if (options->relocate_by && !options->replay_cache)
        return error_set(error, ERROR_INPUT, "only a replay can move the phases");
    return true;
}

bool job_options_measure(const struct job_options *options)
{
    return options->warmup || options->iterations || options->replay_cache;
}

bool job_options_use_cache(const struct job_options *options)
{
    return !options->no_cache && !options->footprint_only && !job_options_measure(options);
}

bool job_options_allow_file_hit(const struct job_options *options)
{
    return job_options_use_cache(options) && !options->want_phases && !options->want_selected;
}
