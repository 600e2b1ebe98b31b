#include "common/job/options.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/util.h"
#include "common/machine/memory.h"
#include "common/snapshot/scratch.h"

struct job_options job_default_options(void)
{
    return (struct job_options){
#define OPTION(type, member, initial, ...) .schedule.member = (initial),
#define PHASE_OPTION(type, member, initial, ...) .member = (initial),
#define RUN_OPTION PHASE_OPTION
#define OUTPUT_OPTION(member, name)
#include "common/job/options.def"
#include "common/schedule/options.def"
#undef OPTION
#undef PHASE_OPTION
#undef RUN_OPTION
#undef OUTPUT_OPTION
    };
}

/* Each kind of `values` gives the names, the least and the most. */
#define SWITCH NULL, 0, 1
#define RANGE NULL, 0, 0
#define NUMBER(least, most) NULL, least, most
#define CHOICE(...) FIELD_NAMES(__VA_ARGS__), 0, COUNT_OF(FIELD_NAMES(__VA_ARGS__)) - 2

#define ENTRY(effect, member, name, names, least, most) \
    {CHOICE_FIELD(name, struct job_options, member, names), effect, least, most},
#define EXPAND(...) ENTRY(__VA_ARGS__)

#define OPTION(type, member, initial, values, name, ...) \
    EXPAND(CHANGES_ROWS, schedule.member, name, values)
#define PHASE_OPTION(type, member, initial, values, name, ...) \
    EXPAND(CHANGES_PHASES, member, name, values)
#define RUN_OPTION(type, member, initial, values, name, ...) \
    EXPAND(CHANGES_NO_RESULT, member, name, values)
#define OUTPUT_OPTION(member, name) EXPAND(CHANGES_NO_RESULT, member, name, SWITCH)

const struct job_option job_option_table[] = {
#include "common/schedule/options.def"

#include "common/job/options.def"
    {{0}, 0, 0, 0},
};

const struct job_option *job_option_find(const char *name)
{
    for (const struct job_option *option = job_option_table; option->field.key; option++)
        if (strcmp(option->field.key, name) == 0)
            return option;
    return NULL;
}

static bool check_value(const struct job_option *option, int64_t value, struct error *error)
{
    struct job_options defaults = job_default_options();
    if (value == field_number(&option->field, &defaults))
        return true;
    if (value >= option->least && value <= option->most)
        return true;
    return error_set(error, ERROR_INPUT,
                     "the option \"%s\" must be from %" PRId64 " to %" PRId64 ", not %" PRId64,
                     option->field.key, option->least, option->most, value);
}

static bool check_together(const struct job_options *options, struct error *error)
{
    if (options->relocate_by % WORD_BYTES != 0)
        return error_set(error, ERROR_INPUT, "a move of %d bytes is not a whole number of words",
                         options->relocate_by);
    if (options->relocate_by && !options->replay_cache)
        return error_set(error, ERROR_INPUT, "only a replay can move the phases");
    if (options->cost_only && options->footprint_only)
        return error_set(error, ERROR_INPUT, "a job gives only costs or only footprints, not both");
    if (options->cost_only && job_options_timed(options))
        return error_set(error, ERROR_INPUT, "a job that gives only costs has no runs to time");
    return true;
}

bool job_options_check(const struct job_options *options, struct error *error)
{
    for (const struct job_option *option = job_option_table; option->field.key; option++)
        if (!check_value(option, field_number(&option->field, options), error))
            return false;
    return scratch_check(options->scratch, error) && check_together(options, error);
}
