#include "client/cli/submission.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/progress.h"
#include "client/files/input.h"

struct submission_try {
    const struct submission *submission;
    struct request request;
    struct input input;
    struct progress_line progress;
    struct error error;
    struct job_outcome *outcome;
};

static bool offer_file(struct submission_try *attempt, struct connection *connection)
{
    struct hash file;
    if (!attempt->input.regular || !job_options_allow_file_hit(attempt->request.options))
        return true;
    return input_hash(&attempt->input, &file, &attempt->error) &&
           request_offer_file(connection, file, &attempt->outcome, &attempt->error);
}

static void run_job(struct submission_try *attempt, struct channel *channel)
{
    struct error *error = &attempt->error;
    if (channel_start(channel, &attempt->request, error) &&
        (!channel->connection || offer_file(attempt, channel->connection)) && !attempt->outcome &&
        input_feed(&attempt->input, channel, error))
        attempt->outcome = channel_finish(channel, error);
    channel_close(channel);
}

/* Each pass frees what the next one needs, and pages given back must be faulted in again. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

static enum exit_status run_here(struct submission_try *attempt)
{
    keep_freed_memory();
    struct channel channel = {.engine =
                                  engine_create(attempt->submission->workers, &attempt->error),
                              .progress = attempt->progress.enabled ? progress_draw : NULL,
                              .context = &attempt->progress};
    if (channel.engine)
        run_job(attempt, &channel);
    engine_free(channel.engine);
    return attempt->outcome ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status run_in_daemon(struct submission_try *attempt, const char *socket)
{
    struct connection_options options = {.socket = socket,
                                         .start_daemon = true,
                                         .progress = progress_draw,
                                         .context = &attempt->progress};
    struct channel channel = {.connection = connection_open(&options, &attempt->error)};
    if (!channel.connection)
        return EXIT_NO_DAEMON;
    run_job(attempt, &channel);
    bool lost = connection_lost(channel.connection);
    connection_close(channel.connection);
    if (attempt->outcome)
        return EXIT_DONE;
    return lost ? EXIT_NO_DAEMON : EXIT_FAILED;
}

static enum exit_status run_anywhere(struct submission_try *attempt, const char *socket)
{
    if (attempt->submission->local)
        return run_here(attempt);
    enum exit_status status = run_in_daemon(attempt, socket);
    if (status != EXIT_NO_DAEMON || !attempt->submission->fallback_local)
        return status;
    struct error notice;
    error_set(&notice, ERROR_SYSTEM, "%s; scheduling locally", attempt->error.message);
    progress_erase(&attempt->progress);
    command_fail(&notice);
    return run_here(attempt);
}

enum exit_status submission_run(const struct submission *submission, const struct invocation *call,
                                const char *path, struct job_outcome **outcome)
{
    submission_check(submission, call);
    struct submission_try attempt = {
        .submission = submission,
        .request = {&submission->options, path, submission->labels, submission->label_count},
    };
    enum exit_status status = EXIT_FAILED;
    bool read_again = submission->fallback_local && !submission->local;
    if (input_open(&attempt.input, path, read_again, &attempt.error)) {
        attempt.progress = progress_begin(attempt.input.size);
        status = run_anywhere(&attempt, call->socket);
        progress_erase(&attempt.progress);
    }
    input_close(&attempt.input);
    if (status == EXIT_FAILED)
        error_prefix(&attempt.error, "%s", submission_input_name(path));
    if (status != EXIT_DONE)
        command_fail(&attempt.error);
    *outcome = attempt.outcome;
    return status;
}

const char *submission_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}
