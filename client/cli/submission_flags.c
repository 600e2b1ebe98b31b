#include "client/cli/submission.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/job/forms.h"
#include "common/job/pool.h"
#include "common/snapshot/scratch.h"

enum {
    FLAG_PHASE = FLAG_SUBMISSION,
    FLAG_MAX_TABLE_BYTES,
    FLAG_LABEL,
    FLAG_LOCAL,
    FLAG_FALLBACK_LOCAL,
    FLAG_WORKERS,
    FLAG_PRIORITY,
    FLAG_STREAM_WORDS,
    FLAG_BALANCE_STREAMS,
    FLAG_OPTION, /* plus the option's offset in struct job_options */
};

#define OPTION_ID(member) (FLAG_OPTION + (int)offsetof(struct job_options, member))
#define OPTION(type, member, initial, values, name, ...) {OPTION_ID(schedule.member), __VA_ARGS__},
#define PHASE_OPTION(type, member, initial, values, name, ...) {OPTION_ID(member), __VA_ARGS__},
#define RUN_OPTION PHASE_OPTION
#define OUTPUT_OPTION(member, name)

const struct flag submission_flags[] = {
    {FLAG_PHASE, "phase", "ID", "only this phase; may be repeated"},
#include "common/schedule/options.def"

#include "common/job/options.def"
    {FLAG_MAX_TABLE_BYTES, "max-table-bytes", "N",
     "the fewest cycles with all rows of a tile in N"},
    {FLAG_LABEL, "label", "KEY=VALUE", "tag the job for `status --by`; may be repeated"},
    {FLAG_LOCAL, "local", NULL, "run in this process, with no daemon and no cache"},
    {FLAG_FALLBACK_LOCAL, "fallback-local", NULL, "run here even if a named socket fails"},
    {FLAG_WORKERS, "workers", "N", "threads of a local run; by default one a core"},
    {FLAG_PRIORITY, "priority", "NAME", "ipu-stack's; all but automatic mean --effort fast"},
    {FLAG_STREAM_WORDS, "stream-words", "N", "ipu-stack's; means --objective size"},
    {FLAG_BALANCE_STREAMS, "balance-streams", NULL, "ipu-stack's; means --objective size"},
    {0},
};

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

static void take_range(const struct invocation *call, struct scratch_range *range)
{
    struct error error;
    if (!scratch_parse(call->value, range, &error))
        usage_error(call, "--%s: %s", call->flag->name, error.message);
}

static void set_option(struct job_options *options, const struct invocation *call, int id)
{
    const struct job_option *option = job_option_table;
    while (FLAG_OPTION + (int)option->field.offset != id)
        option++;
    const struct field *field = &option->field;
    if (field->type == FIELD_BOOL)
        field_set_number(field, options, true);
    else if (field->type == FIELD_RANGE)
        take_range(call, (void *)((char *)options + field->offset));
    else if (field->names)
        field_set_number(field, options, flag_choice(call, field->names));
    else
        field_set_number(field, options, flag_integer(call, option->least, option->most));
}

static void take_option(struct submission *submission, const struct invocation *call, int id)
{
    struct job_options *options = &submission->options;
    set_option(options, call, id);
    submission->effort_given |= id == OPTION_ID(schedule.effort);
    submission->objective_given |= id == OPTION_ID(schedule.objective);
    options->replay_cache |= id == OPTION_ID(relocate_by);
    if (id == OPTION_ID(warmup) && options->iterations == 0)
        options->iterations = 1; /* so that --warmup 0 is a timed run too */
}

static void take_ipu_stack_flag(struct submission *submission, const struct invocation *call,
                                int id)
{
    struct schedule_options *schedule = &submission->options.schedule;
    if (id == FLAG_PRIORITY) {
        if (flag_choice(call, priorities) > 0 && !submission->effort_given)
            schedule->effort = EFFORT_FAST;
        return;
    }
    if (id == FLAG_STREAM_WORDS)
        flag_count(call, 1, UINT32_MAX);
    if (!submission->objective_given)
        schedule->objective = OBJECTIVE_SIZE;
}

void submission_take_flag(struct submission *submission, const struct invocation *call, int id)
{
    switch (id) {
    case FLAG_PHASE:
        add_phase(submission, flag_count(call, 0, UINT32_MAX));
        break;
    case FLAG_MAX_TABLE_BYTES:
        submission->max_table_bytes = flag_count(call, 1, UINT32_MAX);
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
    case FLAG_PRIORITY:
    case FLAG_STREAM_WORDS:
    case FLAG_BALANCE_STREAMS:
        take_ipu_stack_flag(submission, call, id);
        break;
    default:
        take_option(submission, call, id);
    }
}

void submission_check(const struct submission *submission, const struct invocation *call)
{
    struct error error;
    if (submission->workers && !submission->local && !submission->fallback_local)
        usage_error(call, "--workers needs --local or --fallback-local; the daemon has its own");
    if (submission->options.pipeline != PIPELINE_DAG && !submission->local)
        usage_error(call, "--pipeline needs --local");
    if (submission->max_table_bytes && job_options_goal(&submission->options) != GOAL_ROWS)
        usage_error(call, "--max-table-bytes needs rows, which --%s does not make",
                    submission->options.cost_only ? "cost-only" : "footprint-only");
    if (!job_options_check(&submission->options, &error))
        usage_error(call, "%s", error.message);
}

void submission_warn(const struct submission *submission)
{
    const struct job_options *options = &submission->options;
    if (!options->scratch.bytes || forms_may_copy(&options->schedule))
        return;
    if (!options->schedule.select_widths)
        command_warn("--scratch has no effect without --select-widths");
    else
        command_warn("--scratch has no effect with --keep-transfers, --objective size or "
                     "--word-price");
}
