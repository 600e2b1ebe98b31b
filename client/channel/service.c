#include "client/channel/service.h"

#include <stdlib.h>

#include "common/analysis/budget.h"

static struct job_outcome *run_program(void *context, const struct program *program,
                                       const struct job_options *options, struct error *error)
{
    struct session_service *service = context;
    struct session_phase *phases = calloc(program->count + 1, sizeof *phases);
    if (!phases) {
        error_no_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < program->count; i++)
        phases[i] = (struct session_phase){program->phases[i].id, program->phases[i].phase};
    struct session_job job = service->job;
    job.request.options = options;
    job.input = NULL;
    job.phases = phases;
    job.phase_count = program->count;
    if (service->noticed)
        job.notice = NULL;
    struct session_result result =
        session_submit_within(service->session, &job, service->max_table_bytes, error);
    free(phases);
    service->noticed = true;
    service->no_daemon = result.no_daemon;
    return result.outcome;
}

struct job_service session_service_of(struct session_service *service)
{
    return (struct job_service){run_program, service};
}

struct session_result session_submit_within(struct session *session, const struct session_job *job,
                                            uint64_t max_table_bytes, struct error *error)
{
    if (!max_table_bytes)
        return session_submit(session, job, error);
    struct job_options options = *job->request.options;
    if (!budget_prepare(&options, error))
        return (struct session_result){0};
    struct session_service further = {.session = session, .job = *job, .noticed = true};
    further.job.request.options = &options;
    struct session_result result = session_submit(session, &further.job, error);
    struct job_service service = session_service_of(&further);
    if (!result.outcome || budget_fit(&service, &options, max_table_bytes, result.outcome, error))
        return result;
    job_outcome_free(result.outcome);
    return (struct session_result){.no_daemon = further.no_daemon};
}
