/* A job, from its description to its verdict. */
#include "client/library/internal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/util.h"

/* Makes the job's error its verdict, unless the step went well. */
static xsched_status conclude(xsched_job *job, bool went_well)
{
    static const xsched_status statuses[] = {
        [ERROR_NONE] = XSCHED_INTERNAL,     [ERROR_INPUT] = XSCHED_INVALID,
        [ERROR_LIMIT] = XSCHED_LIMIT,       [ERROR_MEMORY] = XSCHED_NO_MEMORY,
        [ERROR_SYSTEM] = XSCHED_SYSTEM,     [ERROR_CANCELLED] = XSCHED_CANCELLED,
        [ERROR_INTERNAL] = XSCHED_INTERNAL,
    };
    if (!went_well)
        job->status = statuses[job->error.kind];
    return job->status;
}

/* XSCHED_OK if the job can still be described and run. */
static xsched_status check_open(xsched_job *job)
{
    if (!job)
        return XSCHED_NO_MEMORY;
    if (job->status == XSCHED_OK && job->has_run)
        return conclude(job, error_set(&job->error, ERROR_INPUT, "the job has run already"));
    return job->status;
}

xsched_job *xsched_job_create(xsched_session *session, uint32_t tile_count)
{
    xsched_job *job = session ? malloc(sizeof *job) : NULL;
    if (!job)
        return NULL;
    *job = (xsched_job){.session = session,
                        .options = job_default_options(),
                        .builder.tile_count = tile_count,
                        .cancel_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (job->cancel_fd < 0) {
        free(job);
        return NULL;
    }
    job->options.want_tables = true;
    conclude(job, tile_count_check(tile_count, &job->error));
    return job;
}

void xsched_job_free(xsched_job *job)
{
    if (!job)
        return;
    for (size_t i = 0; i < job->phase_count; i++) {
        phase_release(job->phases[i].phase);
        rows_clear(&job->phases[i].rows);
    }
    phase_builder_clear(&job->builder);
    job_outcome_free(job->outcome);
    close(job->cancel_fd);
    free(job->destinations);
    free(job->phases);
    free(job);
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
    case XSCHED_OPTION_OBJECTIVE:
        schedule->objective = value == XSCHED_OBJECTIVE_SIZE ? OBJECTIVE_SIZE : OBJECTIVE_CYCLES;
        return value <= XSCHED_OBJECTIVE_SIZE;
    case XSCHED_OPTION_SELECT_WIDTHS:
        schedule->select_widths = value;
        return value <= 1;
    case XSCHED_OPTION_KEEP_TRANSFERS:
        schedule->keep_transfers = value;
        return value <= 1;
    case XSCHED_OPTION_NO_CACHE:
        job->options.no_cache = value;
        return value <= 1;
    case XSCHED_OPTION_ACTIVITIES:
        job->activities = value;
        return value <= 1;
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

static bool end_phase(xsched_job *job)
{
    if (job->phase_count == 0)
        return true;
    struct library_phase *last = &job->phases[job->phase_count - 1];
    last->phase = phase_builder_finish(&job->builder, &job->error);
    return last->phase || error_prefix(&job->error, "phase %u", last->id);
}

xsched_status xsched_job_begin_phase(xsched_job *job, uint32_t id)
{
    xsched_status status = check_open(job);
    if (status != XSCHED_OK)
        return status;
    if (!ARRAY_RESERVE(job->phases, job->phase_room, job->phase_count + 1))
        return conclude(job, error_no_memory(&job->error));
    if (!end_phase(job))
        return conclude(job, false);
    job->phases[job->phase_count++] = (struct library_phase){.id = id};
    return XSCHED_OK;
}

/* What the builder cannot see for itself. */
static const char *find_fault(const xsched_transfer *transfer, uint32_t tile_count)
{
    if (transfer->width > XSCHED_PAIRED64)
        return "its width is unknown";
    if (transfer->source_address_count > 0 && !transfer->source_addresses)
        return "its source addresses are NULL";
    if (transfer->destination_count > 0 && !transfer->destinations)
        return "its destinations are NULL";
    return transfer->destination_count > tile_count
               ? "it has more destinations than there are tiles"
               : NULL;
}

static bool add_transfer(xsched_job *job, const xsched_transfer *transfer)
{
    const char *fault = find_fault(transfer, job->builder.tile_count);
    if (fault)
        return error_set(&job->error, ERROR_INPUT, "transfer %u: %s",
                         job->builder.draft.transfer_count, fault);
    if (!ARRAY_RESERVE(job->destinations, job->destination_room, transfer->destination_count))
        return error_no_memory(&job->error);
    for (uint32_t i = 0; i < transfer->destination_count; i++)
        job->destinations[i] =
            (struct destination){transfer->destinations[i].tile, transfer->destinations[i].address};
    struct transfer_spec spec = {.source = transfer->source,
                                 .words = transfer->words,
                                 .paired = transfer->width == XSCHED_PAIRED64,
                                 .source_count = transfer->source_address_count,
                                 .destination_count = transfer->destination_count,
                                 .source_addresses = transfer->source_addresses,
                                 .destinations = job->destinations};
    return phase_builder_add(&job->builder, &spec, &job->error);
}

xsched_status xsched_job_add_transfers(xsched_job *job, const xsched_transfer *transfers,
                                       size_t count)
{
    xsched_status status = check_open(job);
    if (status != XSCHED_OK)
        return status;
    if (job->phase_count == 0)
        return conclude(job, error_set(&job->error, ERROR_INPUT, "no phase has been begun"));
    if (count > 0 && !transfers)
        return conclude(job, error_set(&job->error, ERROR_INPUT, "the transfers are NULL"));
    bool added = true;
    for (size_t i = 0; added && i < count; i++)
        added = add_transfer(job, &transfers[i]);
    return conclude(
        job, added || error_prefix(&job->error, "phase %u", job->phases[job->phase_count - 1].id));
}

xsched_status xsched_job_run(xsched_job *job)
{
    xsched_status status = check_open(job);
    if (status != XSCHED_OK)
        return status;
    job->has_run = true;
    if (job->cancelled)
        return conclude(job, error_cancelled(&job->error));
    if (job->phase_count == 0)
        return XSCHED_OK;
    if (!end_phase(job))
        return conclude(job, false);
    bool no_daemon;
    job->outcome = session_run(job, &no_daemon);
    if (no_daemon)
        job->status = XSCHED_NO_DAEMON;
    return conclude(job, no_daemon || (job->outcome && rows_publish(job)));
}

void xsched_job_cancel(xsched_job *job)
{
    if (!job)
        return;
    int interrupted_errno = errno;
    job->cancelled = true;
    eventfd_write(job->cancel_fd, 1);
    errno = interrupted_errno;
}

const char *xsched_job_error(const xsched_job *job)
{
    if (!job)
        return "out of memory or descriptors";
    return job->status == XSCHED_OK ? "" : job->error.message;
}

const xsched_rows *xsched_job_rows(const xsched_job *job, size_t index)
{
    bool succeeded = job && job->outcome && job->status == XSCHED_OK;
    return succeeded && index < job->phase_count ? &job->phases[index].rows : NULL;
}
