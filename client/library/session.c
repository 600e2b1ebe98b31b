/* The public session, over the one that xschedctl uses too. */
#include "client/library/internal.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/util.h"

struct xsched_session {
    xsched_mode mode;
    struct session *shared;
};

static const struct session_options modes[] = {
    [XSCHED_DAEMON] = {.mode = SESSION_DAEMON},
    [XSCHED_IN_PROCESS] = {.mode = SESSION_HERE},
    [XSCHED_DAEMON_OR_IN_PROCESS] = {.mode = SESSION_DAEMON_OR_HERE},
    [XSCHED_START_DAEMON] = {.mode = SESSION_AUTOMATIC, .start = START_FROM_PATH},
};

static bool is_mode(xsched_mode mode)
{
    return (unsigned)mode < COUNT_OF(modes);
}

const char *xsched_version(void)
{
    return XSCHED_VERSION;
}

xsched_session *xsched_session_create(xsched_mode mode, const char *socket, uint32_t workers)
{
    /* NULL would say "out of memory", so an unknown mode is left for each job to report. */
    struct session_options options = modes[is_mode(mode) ? mode : XSCHED_IN_PROCESS];
    options.socket = socket;
    options.workers = workers;
    struct session *shared = session_create(&options);
    xsched_session *session = shared ? malloc(sizeof *session) : NULL;
    if (session)
        *session = (xsched_session){.mode = mode, .shared = shared};
    else
        session_free(shared);
    return session;
}

void xsched_session_free(xsched_session *session)
{
    if (session)
        session_free(session->shared);
    free(session);
}

/* A table budget takes further jobs, so only xsched_job_run() knows when the last phase is done. */
static void take_progress(void *context, const struct job_progress *progress)
{
    xsched_job *job = context;
    if (progress->phases_done < job->phase_count)
        report_progress(job, progress->phases_done);
}

static void take_notice(void *context, const char *line)
{
    xsched_job *job = context;
    snprintf(job->notice, sizeof job->notice, "%s", line);
}

bool open_service(xsched_job *job, struct session_service *service)
{
    if (!is_mode(job->session->mode))
        return error_set(&job->error, ERROR_INPUT, "the session's mode, %d, is unknown",
                         (int)job->session->mode);
    *service = (struct session_service){
        .session = job->session->shared,
        .job = {.request = {.name = "libxsched",
                            .labels = (const char *const *)job->labels,
                            .label_count = (uint32_t)job->label_count},
                .cancel_fd = &job->cancel.fd,
                .progress = job->progress ? take_progress : NULL,
                .notice = take_notice,
                .context = job},
        .max_table_bytes = job->max_table_bytes,
    };
    return cancel_arm(&job->cancel, &job->error);
}

void close_service(xsched_job *job, const struct session_service *service)
{
    job->no_daemon = service->no_daemon;
    cancel_disarm(&job->cancel);
}
