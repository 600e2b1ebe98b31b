/* What a job is asked for, beside its phases. */
#include "client/library/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/util.h"
#include "common/snapshot/scratch.h"

static bool set_switch(bool *member, uint32_t value)
{
    *member = value;
    return value <= 1;
}

static bool set_option(xsched_job *job, xsched_option option, uint32_t value)
{
    static const enum effort efforts[] = {[XSCHED_EFFORT_DEFAULT] = EFFORT_DEFAULT,
                                          [XSCHED_EFFORT_FAST] = EFFORT_FAST,
                                          [XSCHED_EFFORT_MAX] = EFFORT_MAX};
    struct schedule_options *schedule = &job->options.schedule;
    switch (option) {
    case XSCHED_OPTION_EFFORT:
        schedule->effort = value < COUNT_OF(efforts) ? efforts[value] : EFFORT_DEFAULT;
        return value < COUNT_OF(efforts);
    case XSCHED_OPTION_MAX_ROW_WORDS:
        schedule->max_row_words = value;
        return true;
    case XSCHED_OPTION_MAX_TABLE_BYTES:
        job->max_table_bytes = value;
        return true;
    case XSCHED_OPTION_OBJECTIVE:
        schedule->objective = value == XSCHED_OBJECTIVE_SIZE ? OBJECTIVE_SIZE : OBJECTIVE_CYCLES;
        return value <= XSCHED_OBJECTIVE_SIZE;
    case XSCHED_OPTION_SELECT_WIDTHS:
        return set_switch(&schedule->select_widths, value);
    case XSCHED_OPTION_KEEP_TRANSFERS:
        return set_switch(&schedule->keep_transfers, value);
    case XSCHED_OPTION_NO_CACHE:
        return set_switch(&job->options.no_cache, value);
    case XSCHED_OPTION_ACTIVITIES:
        return set_switch(&job->activities, value);
    case XSCHED_OPTION_COST_ONLY:
        return set_switch(&job->options.cost_only, value);
    }
    return false;
}

xsched_status xsched_job_set(xsched_job *job, xsched_option option, uint32_t value)
{
    xsched_status status = check_open(job);
    if (status != XSCHED_OK)
        return status;
    return conclude(job, set_option(job, option, value) ||
                             error_set(&job->error, ERROR_INPUT,
                                       "there is no option %d of value %u", (int)option, value));
}

static bool set_scratch(xsched_job *job, const xsched_range *ranges, size_t count)
{
    struct error *error = &job->error;
    if (count > 0 && !ranges)
        return error_set(error, ERROR_INPUT, "the scratch ranges are NULL");
    if (count > XSCHED_MAX_TILES)
        return error_set(error, ERROR_INPUT, "%zu scratch ranges are more than an IPU has tiles",
                         count);
    struct scratch_range *copy = calloc(count + 1, sizeof *copy);
    if (!copy)
        return error_no_memory(error);
    free(job->scratch);
    job->scratch = copy;
    job->scratch_count = count;
    for (size_t i = 0; i < count; i++) {
        copy[i] = (struct scratch_range){.address = ranges[i].address, .bytes = ranges[i].bytes};
        if (!scratch_check(copy[i], error))
            return error_prefix(error, "range %zu", i);
    }
    return true;
}

xsched_status xsched_job_set_scratch(xsched_job *job, const xsched_range *ranges, size_t count)
{
    xsched_status status = check_open(job);
    return status == XSCHED_OK ? conclude(job, set_scratch(job, ranges, count)) : status;
}

bool attach_scratch(xsched_job *job, struct program *program)
{
    size_t count = job->scratch_count;
    if (count > 1 && count != job->builder.tile_count)
        return error_set(&job->error, ERROR_INPUT, "there are %zu scratch ranges for %u tiles",
                         count, job->builder.tile_count);
    for (size_t i = 0; count > 0 && i < program->count; i++) {
        struct program_phase *own = &program->phases[i];
        struct phase *with = count == 1
                                 ? phase_with_scratch(own->phase, *job->scratch, &job->error)
                                 : phase_with_tile_scratch(own->phase, job->scratch, &job->error);
        if (!with)
            return error_prefix(&job->error, "phase %u", own->id);
        phase_release(own->phase);
        own->phase = with;
    }
    return true;
}

static bool add_label(xsched_job *job, const char *key, const char *value)
{
    if (!key || !value)
        return error_set(&job->error, ERROR_INPUT, "a label's key or value is NULL");
    if (strchr(key, '='))
        return error_set(&job->error, ERROR_INPUT, "a label's key cannot hold '=': %s", key);
    if (!ARRAY_RESERVE(job->labels, job->label_room, job->label_count + 1) ||
        asprintf(&job->labels[job->label_count], "%s=%s", key, value) < 0)
        return error_no_memory(&job->error);
    job->label_count++;
    return true;
}

xsched_status xsched_job_add_label(xsched_job *job, const char *key, const char *value)
{
    xsched_status status = check_open(job);
    return status == XSCHED_OK ? conclude(job, add_label(job, key, value)) : status;
}

xsched_status xsched_job_on_progress(xsched_job *job, xsched_progress progress, void *context)
{
    xsched_status status = check_open(job);
    if (status == XSCHED_OK) {
        job->progress = progress;
        job->progress_context = context;
    }
    return status;
}
