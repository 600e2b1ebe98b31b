#include "client/channel/session.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "proto/cgroup.h"
#include "proto/paths.h"

/* After a daemon has kept one job waiting in vain, the next jobs do not each wait for it too. */
enum { COSTLY_WAIT_MS = 1000, AVOID_MS = 15000 };

struct idle_connection {
    struct connection *connection;
};

struct session {
    struct session_options options;

    pthread_mutex_t lock;
    struct engine *engine;
    struct idle_connection *idle;
    size_t idle_count, idle_room;
    uint64_t avoid_until_ns;
    struct error avoid_cause;
};

/* How a job went in the daemon. */
struct daemon_try {
    struct session_result result;
    bool daemon_at_fault; /* so it may well succeed here */
};

struct session *session_create(const struct session_options *options)
{
    struct session *session = malloc(sizeof *session);
    char *socket = options->socket ? strdup(options->socket) : NULL;
    if (!session || (options->socket && !socket)) {
        free(session);
        free(socket);
        return NULL;
    }
    *session = (struct session){.options = *options};
    session->options.socket = socket;
    if (options->mode == SESSION_AUTOMATIC)
        session->options.mode =
            paths_named_socket(socket) ? SESSION_DAEMON : SESSION_DAEMON_OR_HERE;
    pthread_mutex_init(&session->lock, NULL);
    return session;
}

void session_free(struct session *session)
{
    if (!session)
        return;
    for (size_t i = 0; i < session->idle_count; i++)
        connection_close(session->idle[i].connection);
    engine_free(session->engine);
    pthread_mutex_destroy(&session->lock);
    free((char *)session->options.socket);
    free(session->idle);
    free(session);
}

static void tell(const struct session_job *job, const char *line)
{
    if (job->notice && *line)
        job->notice(job->context, line);
}

static struct job_outcome *run_on_phases(struct channel *channel, const struct session_job *job,
                                         struct error *error)
{
    for (size_t i = 0; i < job->phase_count; i++)
        if (!channel_feed_phase(channel, job->phases[i].id, job->phases[i].phase, error))
            return NULL;
    return channel_finish(channel, error);
}

/* False on failure. After a hit, `*outcome` is set. */
static bool offer_file(struct connection *connection, const struct session_job *job,
                       struct job_outcome **outcome, struct error *error)
{
    struct hash file;
    if (!job->input->regular || !job_options_allow_file_hit(job->request.options))
        return true;
    return input_hash(job->input, &file, error) &&
           request_offer_file(connection, file, outcome, error);
}

static struct job_outcome *run_on_snapshot(struct channel *channel, const struct session_job *job,
                                           struct error *error)
{
    struct job_outcome *outcome = NULL;
    if (channel->connection && !offer_file(channel->connection, job, &outcome, error))
        return NULL;
    bool whole = outcome || input_feed(job->input, channel, error);
    /* A torn file may parse or not, and either would mislead. Unfinished, it is not cached. */
    if ((whole || error->kind == ERROR_INPUT) && !input_check_unchanged(job->input, error)) {
        job_outcome_free(outcome);
        return NULL;
    }
    if (!whole || outcome)
        return outcome;
    return channel_finish(channel, error);
}

static struct job_outcome *run_on(struct channel *channel, const struct session_job *job,
                                  struct error *error)
{
    if (!channel_start(channel, &job->request, error))
        return NULL;
    struct job_outcome *outcome =
        job->input ? run_on_snapshot(channel, job, error) : run_on_phases(channel, job, error);
    channel_close(channel);
    return outcome;
}

/* Under a tight limit on processes, one thread may be had where one a core cannot. */
static struct engine *start_engine(uint32_t workers, struct error *error)
{
    if (workers)
        return engine_create(workers, error);
    struct engine *engine = engine_create(cgroup_cores(), error);
    return engine ? engine : engine_create(1, error);
}

static struct job_outcome *run_here(struct session *session, const struct session_job *job,
                                    struct error *error)
{
    pthread_mutex_lock(&session->lock);
    if (!session->engine)
        session->engine = start_engine(session->options.workers, error);
    struct channel channel = {.engine = session->engine,
                              .cancel_fd = job->cancel_fd,
                              .progress = job->progress,
                              .context = job->context};
    pthread_mutex_unlock(&session->lock);
    return channel.engine ? run_on(&channel, job, error) : NULL;
}

static struct connection *take_idle(struct session *session)
{
    for (;;) {
        pthread_mutex_lock(&session->lock);
        struct connection *connection =
            session->idle_count ? session->idle[--session->idle_count].connection : NULL;
        pthread_mutex_unlock(&session->lock);
        if (!connection || connection_reusable(connection))
            return connection;
        connection_close(connection);
    }
}

static void keep_idle(struct session *session, struct connection *connection)
{
    pthread_mutex_lock(&session->lock);
    if (ARRAY_RESERVE(session->idle, session->idle_room, session->idle_count + 1))
        session->idle[session->idle_count++].connection = connection;
    else
        connection_close(connection);
    pthread_mutex_unlock(&session->lock);
}

/* Takes the connection. */
static struct daemon_try run_over(struct session *session, struct connection *connection,
                                  const struct session_job *job, struct error *error)
{
    struct job_outcome *outcome = run_on(&(struct channel){.connection = connection}, job, error);
    if (outcome) {
        keep_idle(session, connection);
        return (struct daemon_try){.result.outcome = outcome};
    }
    struct daemon_try failure = {.result.no_daemon = connection_lost(connection),
                                 .daemon_at_fault = connection_at_fault(connection) &&
                                                    error->kind != ERROR_CANCELLED};
    connection_close(connection);
    return failure;
}

static struct connection *open_or_avoid(struct session *session,
                                        const struct connection_options *options,
                                        struct error *error)
{
    uint64_t start_ns = clock_ns();
    pthread_mutex_lock(&session->lock);
    bool avoided = start_ns < session->avoid_until_ns;
    if (avoided)
        *error = session->avoid_cause;
    pthread_mutex_unlock(&session->lock);
    struct connection *connection = avoided ? NULL : connection_open(options, error);
    uint64_t now_ns = clock_ns();
    if (!connection && session->options.mode == SESSION_DAEMON_OR_HERE &&
        error->kind != ERROR_CANCELLED && now_ns - start_ns > COSTLY_WAIT_MS * NS_PER_MS) {
        pthread_mutex_lock(&session->lock);
        session->avoid_until_ns = now_ns + AVOID_MS * NS_PER_MS;
        session->avoid_cause = *error;
        pthread_mutex_unlock(&session->lock);
    }
    return connection;
}

/* Only a caller who insists on a daemon, and leaves it to us to start one, waits for a slow one. */
static enum patience patience_of(const struct session_options *options)
{
    bool insists = options->mode == SESSION_DAEMON && !paths_named_socket(options->socket);
    return insists ? PATIENCE_ALWAYS : PATIENCE_NONE;
}

static struct daemon_try run_in_daemon(struct session *session, const struct session_job *job,
                                       struct error *error)
{
    bool may_run_here = session->options.mode == SESSION_DAEMON_OR_HERE;
    struct connection_options options = {
        .socket = session->options.socket,
        .start = session->options.start,
        .patience = patience_of(&session->options),
        .cancel_fd = job->cancel_fd,
        .progress = job->progress,
        .context = job->context,
    };
    struct connection *connection = take_idle(session);
    if (job->input)
        job->input->read_again = may_run_here || connection;
    if (connection) {
        connection_watch(connection, &options);
        struct daemon_try first = run_over(session, connection, job, error);
        if (!first.result.no_daemon) /* or it may have hung up just as this was taken */
            return first;
    }
    connection = open_or_avoid(session, &options, error);
    if (!connection) {
        bool absent = error->kind != ERROR_CANCELLED;
        return (struct daemon_try){.result.no_daemon = absent, .daemon_at_fault = absent};
    }
    tell(job, connection_notice(connection));
    return run_over(session, connection, job, error);
}

struct session_result session_submit(struct session *session, const struct session_job *job,
                                     struct error *error)
{
    if (session->options.mode == SESSION_HERE)
        return (struct session_result){.outcome = run_here(session, job, error)};
    struct daemon_try first = run_in_daemon(session, job, error);
    if (first.result.outcome)
        tell(job, first.result.outcome->notice);
    if (!first.daemon_at_fault || session->options.mode == SESSION_DAEMON)
        return first.result;
    char line[sizeof error->message + 32];
    snprintf(line, sizeof line, "%s; scheduling locally", error->message);
    tell(job, line);
    if (job->input)
        job->input->read_again = false;
    return (struct session_result){.outcome = run_here(session, job, error)};
}
