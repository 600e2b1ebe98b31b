#include "client/cli/submission.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/job/pool.h"
#include "common/machine/memory.h"

enum {
    FLAG_PHASE = FLAG_SUBMISSION,
    FLAG_EFFORT,
    FLAG_SELECT_WIDTHS,
    FLAG_OBJECTIVE,
    FLAG_MAX_ROW_WORDS,
    FLAG_KEEP_TRANSFERS,
    FLAG_FIRST_ITERATION_ONLY,
    FLAG_UNTUNED,
    FLAG_NO_CACHE,
    FLAG_LABEL,
    FLAG_LOCAL,
    FLAG_FALLBACK_LOCAL,
    FLAG_WORKERS,
    FLAG_PIPELINE,
    FLAG_WARMUP,
    FLAG_ITERATIONS,
    FLAG_REPLAY_CACHE,
    FLAG_RELOCATE_BY,
    FLAG_PRIORITY,
    FLAG_STREAM_WORDS,
    FLAG_BALANCE_STREAMS,
};

const struct flag submission_flags[] = {
    {FLAG_PHASE, "phase", "ID", "only this phase; may be repeated"},
    {FLAG_EFFORT, "effort", "LEVEL", "how hard to search: fast, default or max"},
    {FLAG_SELECT_WIDTHS, "select-widths", NULL, "choose Word32 or Paired64 for each transfer"},
    {FLAG_OBJECTIVE, "objective", "GOAL", "minimise cycles (the default) or size first"},
    {FLAG_MAX_ROW_WORDS, "max-row-words", "N", "the shortest schedule with no row over N words"},
    {FLAG_KEEP_TRANSFERS, "keep-transfers", NULL, "one message a transfer, where the rules allow"},
    {FLAG_FIRST_ITERATION_ONLY, "first-iteration-only", NULL,
     "keep only each transfer's first source address"},
    {FLAG_UNTUNED, "untuned", NULL, "use the default policy for every class of phase"},
    {FLAG_NO_CACHE, "no-cache", NULL, "neither read nor write the cache"},
    {FLAG_LABEL, "label", "KEY=VALUE", "tag the job for `status --by`; may be repeated"},
    {FLAG_LOCAL, "local", NULL, "run in this process, with no daemon and no cache"},
    {FLAG_FALLBACK_LOCAL, "fallback-local", NULL, "run here if the daemon is absent or is lost"},
    {FLAG_WORKERS, "workers", "N", "threads of a local run; by default one a core"},
    {FLAG_PIPELINE, "pipeline", "KIND", "overlap in a local run: separate, phased or dag"},
    {FLAG_WARMUP, "warmup", "N", "untimed runs of each phase; bypasses the cache"},
    {FLAG_ITERATIONS, "iterations", "N", "timed runs of each phase; bypasses the cache"},
    {FLAG_REPLAY_CACHE, "replay-cache", NULL, "schedule once untimed, then time the plan's reuse"},
    {FLAG_RELOCATE_BY, "relocate-by", "BYTES", "--replay-cache, with every address moved"},
    {FLAG_PRIORITY, "priority", "NAME", "ipu-stack's; all but automatic mean --effort fast"},
    {FLAG_STREAM_WORDS, "stream-words", "N", "ipu-stack's; means --objective size"},
    {FLAG_BALANCE_STREAMS, "balance-streams", NULL, "ipu-stack's; means --objective size"},
    {0},
};

/* Each in the order of its enum. */
static const char *const efforts[] = {"fast", "default", "max", NULL};
static const char *const objectives[] = {"cycles", "size", NULL};
static const char *const pipelines[] = {"dag", "phased", "separate", NULL};
static const char *const priorities[] = {
    "automatic", "combined", "directional", "remaining-combined", "remaining-directional", NULL};

struct submission submission_default(void)
{
    return (struct submission){.options = job_default_options()};
}

void submission_free(struct submission *submission)
{
    free(submission->phase_ids);
    free(submission->labels);
}

static uint32_t flag_count(const struct invocation *call, uint32_t least, uint32_t most)
{
    return (uint32_t)flag_integer(call, least, most);
}

static _Noreturn void die_of_memory(void)
{
    struct error error;
    error_no_memory(&error);
    exit((int)command_fail(&error));
}

static void add_phase(struct submission *submission, uint32_t id)
{
    struct job_options *options = &submission->options;
    if (!ARRAY_RESERVE(submission->phase_ids, submission->phase_room, options->phase_id_count + 1))
        die_of_memory();
    submission->phase_ids[options->phase_id_count++] = id;
    options->phase_ids = submission->phase_ids;
}

static void add_label(struct submission *submission, const struct invocation *call)
{
    if (call->value[0] == '=' || !strchr(call->value, '='))
        usage_error(call, "--label needs KEY=VALUE, not '%s'", call->value);
    if (!ARRAY_RESERVE(submission->labels, submission->label_room, submission->label_count + 1))
        die_of_memory();
    submission->labels[submission->label_count++] = call->value;
}

static void take_schedule_flag(struct submission *submission, const struct invocation *call, int id)
{
    struct schedule_options *schedule = &submission->options.schedule;
    switch (id) {
    case FLAG_EFFORT:
        schedule->effort = (enum effort)flag_choice(call, efforts);
        submission->effort_given = true;
        break;
    case FLAG_PRIORITY:
        if (flag_choice(call, priorities) > 0 && !submission->effort_given)
            schedule->effort = EFFORT_FAST;
        break;
    case FLAG_OBJECTIVE:
        schedule->objective = (enum objective)flag_choice(call, objectives);
        submission->objective_given = true;
        break;
    case FLAG_STREAM_WORDS:
    case FLAG_BALANCE_STREAMS:
        if (id == FLAG_STREAM_WORDS)
            flag_count(call, 1, UINT32_MAX);
        if (!submission->objective_given)
            schedule->objective = OBJECTIVE_SIZE;
        break;
    case FLAG_MAX_ROW_WORDS:
        schedule->max_row_words = flag_count(call, 1, UINT32_MAX);
        break;
    default:
        schedule->select_widths |= id == FLAG_SELECT_WIDTHS;
        schedule->keep_transfers |= id == FLAG_KEEP_TRANSFERS;
        schedule->untuned |= id == FLAG_UNTUNED;
    }
}

static void take_measuring_flag(struct job_options *options, const struct invocation *call, int id)
{
    if (id == FLAG_WARMUP)
        options->warmup = flag_count(call, 0, MAX_TIMED_RUNS);
    if (id == FLAG_ITERATIONS)
        options->iterations = flag_count(call, 1, MAX_TIMED_RUNS);
    if (id == FLAG_RELOCATE_BY)
        options->relocate_by = (int32_t)flag_integer(call, -MEMORY_END, MEMORY_END);
    options->replay_cache |= id == FLAG_REPLAY_CACHE || id == FLAG_RELOCATE_BY;
    if (options->iterations == 0)
        options->iterations = 1;
}

void submission_take_flag(struct submission *submission, const struct invocation *call, int id)
{
    struct job_options *options = &submission->options;
    switch (id) {
    case FLAG_PHASE:
        add_phase(submission, flag_count(call, 0, UINT32_MAX));
        break;
    case FLAG_FIRST_ITERATION_ONLY:
        options->first_iteration_only = true;
        break;
    case FLAG_NO_CACHE:
        options->no_cache = true;
        break;
    case FLAG_LABEL:
        add_label(submission, call);
        break;
    case FLAG_LOCAL:
        submission->local = true;
        break;
    case FLAG_FALLBACK_LOCAL:
        submission->fallback_local = true;
        break;
    case FLAG_WORKERS:
        submission->workers = flag_count(call, 1, MAX_WORKERS);
        break;
    case FLAG_PIPELINE:
        options->pipeline = (enum pipeline)flag_choice(call, pipelines);
        break;
    case FLAG_WARMUP:
    case FLAG_ITERATIONS:
    case FLAG_REPLAY_CACHE:
    case FLAG_RELOCATE_BY:
        take_measuring_flag(options, call, id);
        break;
    default:
        take_schedule_flag(submission, call, id);
    }
}

void submission_check(const struct submission *submission, const struct invocation *call)
{
    struct error error;
    if (submission->workers && !submission->local && !submission->fallback_local)
        usage_error(call, "--workers needs --local or --fallback-local; the daemon has its own");
    if (submission->options.pipeline != PIPELINE_DAG && !submission->local)
        usage_error(call, "--pipeline needs --local");
    if (!job_options_check(&submission->options, &error))
        usage_error(call, "%s", error.message);
}
