#include "client/cli/analysis.h"

#include "client/channel/service.h"

static void print_notice(void *context, const char *line)
{
    (void)context;
    command_warn(line);
}

enum exit_status analysis_run(const struct submission *submission, const struct invocation *call,
                              const char *path, analysis_task *task, void *context)
{
    struct session_service jobs = {
        .session = submission_session(submission, call),
        .job = {.request = {NULL, path, submission->labels, submission->label_count},
                .notice = print_notice},
        .max_table_bytes = submission->max_table_bytes,
    };
    struct job_service service = session_service_of(&jobs);
    struct error error;
    bool done = jobs.session ? task(&service, context, &error) : error_no_memory(&error);
    session_free(jobs.session);
    return done ? EXIT_DONE : submission_fail(path, jobs.no_daemon, &error);
}

void analysis_check(const struct submission *submission, const struct invocation *call)
{
    submission_check(submission, call);
    if (job_options_timed(&submission->options))
        usage_error(call, "the flags that time a schedule do not apply");
}

struct advising {
    const struct submission *submission;
    const struct job_outcome *outcome;
    struct explanation *explanation;
};

static bool advise(const struct job_service *service, void *context, struct error *error)
{
    const struct advising *advising = context;
    return explain_outcome(advising->outcome, advising->explanation, error) &&
           explain_advise(service, &advising->submission->options, advising->outcome,
                          advising->explanation, error);
}

enum exit_status analysis_explain(const struct submission *submission,
                                  const struct invocation *call, const char *path,
                                  const struct job_outcome *outcome,
                                  struct explanation *explanation)
{
    return analysis_run(submission, call, path, advise,
                        &(struct advising){submission, outcome, explanation});
}
