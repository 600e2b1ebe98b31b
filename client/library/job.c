/* A job, from its description to its verdict. */
#include "client/library/internal.h"

#include <stdlib.h>

xsched_status conclude(xsched_job *job, bool went_well)
{
    static const xsched_status statuses[] = {
        [ERROR_NONE] = XSCHED_INTERNAL,     [ERROR_INPUT] = XSCHED_INVALID,
        [ERROR_LIMIT] = XSCHED_LIMIT,       [ERROR_MEMORY] = XSCHED_NO_MEMORY,
        [ERROR_SYSTEM] = XSCHED_SYSTEM,     [ERROR_CANCELLED] = XSCHED_CANCELLED,
        [ERROR_INTERNAL] = XSCHED_INTERNAL,
    };
    if (!went_well)
        job->status = job->no_daemon ? XSCHED_NO_DAEMON : statuses[job->error.kind];
    return job->status;
}

xsched_status check_open(xsched_job *job)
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
    *job = (xsched_job){
        .session = session, .options = job_default_options(), .builder.tile_count = tile_count};
    conclude(job, tile_count_check(tile_count, &job->error));
    return job;
}

void xsched_job_free(xsched_job *job)
{
    if (!job)
        return;
    for (size_t i = 0; i < job->phase_count; i++)
        phase_release(job->phases[i].phase);
    for (size_t i = 0; i < job->label_count; i++)
        free(job->labels[i]);
    rows_clear(job);
    phase_builder_clear(&job->builder);
    job_outcome_free(job->outcome);
    free(job->destinations);
    free(job->phases);
    free(job->labels);
    free(job->scratch);
    free(job);
}

void report_progress(xsched_job *job, size_t phases_done)
{
    if (!job->progress || phases_done <= job->phases_reported)
        return;
    job->phases_reported = phases_done;
    job->progress(job->progress_context, phases_done, job->phase_count);
}

static struct job_outcome *empty_outcome(uint32_t tile_count, struct error *error)
{
    struct job_outcome *outcome =
        job_outcome_create((struct job_figures){.tile_count = tile_count});
    if (!outcome)
        error_no_memory(error);
    return outcome;
}

static bool run_program(xsched_job *job, const struct program *program)
{
    struct session_service jobs;
    if (!open_service(job, &jobs))
        return false;
    job->options.want_tables = !job->options.cost_only;
    struct job_service service = session_service_of(&jobs);
    if (program->count == 0)
        job->outcome = empty_outcome(program->tile_count, &job->error);
    else
        job->outcome = service.run(service.context, program, &job->options, &job->error);
    close_service(job, &jobs);
    return job->outcome != NULL;
}

xsched_status xsched_job_run(xsched_job *job)
{
    xsched_status status = check_open(job);
    if (status != XSCHED_OK)
        return status;
    job->has_run = true;
    struct program program = {0};
    bool done = end_phase(job) && program_of_job(job, &program) && attach_scratch(job, &program) &&
                run_program(job, &program) && rows_publish(job, &program);
    program_clear(&program);
    if (done)
        report_progress(job, job->phase_count);
    return conclude(job, done);
}

const char *xsched_job_error(const xsched_job *job)
{
    if (!job)
        return "out of memory";
    return job->status == XSCHED_OK ? "" : job->error.message;
}

const char *xsched_job_notice(const xsched_job *job)
{
    return job ? job->notice : "";
}
