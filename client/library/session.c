/* Where jobs run: on the session's engine, or over one of its connections to the daemon. */
#include "client/library/internal.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A connection watches one descriptor number for life, so each job puts its own eventfd there. */
struct session_link {
    struct session_link *next;
    struct connection *connection;
    int cancel_fd;
};

struct xsched_session {
    xsched_mode mode;
    char *socket;
    uint32_t workers;

    pthread_mutex_t lock;
    struct engine *engine;
    struct session_link *idle_links;
};

const char *xsched_version(void)
{
    return XSCHED_VERSION;
}

xsched_session *xsched_session_create(xsched_mode mode, const char *socket, uint32_t workers)
{
    xsched_session *session = malloc(sizeof *session);
    char *copy = socket ? strdup(socket) : NULL;
    if (!session || (socket && !copy)) {
        free(session);
        free(copy);
        return NULL;
    }
    *session = (xsched_session){.mode = mode, .socket = copy, .workers = workers};
    pthread_mutex_init(&session->lock, NULL);
    return session;
}

static void link_close(struct session_link *link)
{
    connection_close(link->connection);
    if (link->cancel_fd >= 0)
        close(link->cancel_fd);
    free(link);
}

void xsched_session_free(xsched_session *session)
{
    if (!session)
        return;
    for (struct session_link *link = session->idle_links, *next; link; link = next) {
        next = link->next;
        link_close(link);
    }
    engine_free(session->engine);
    pthread_mutex_destroy(&session->lock);
    free(session->socket);
    free(session);
}

static struct job_outcome *run_on(struct channel *channel, xsched_job *job)
{
    struct request request = {.options = &job->options, .name = "libxsched"};
    bool going = channel_start(channel, &request, &job->error);
    for (size_t i = 0; going && i < job->phase_count; i++)
        going = channel_feed_phase(channel, job->phases[i].id, job->phases[i].phase, &job->error);
    struct job_outcome *outcome = going ? channel_finish(channel, &job->error) : NULL;
    channel_close(channel);
    return outcome;
}

static struct job_outcome *run_in_process(xsched_job *job)
{
    xsched_session *session = job->session;
    pthread_mutex_lock(&session->lock);
    if (!session->engine)
        session->engine = engine_create(session->workers, &job->error);
    struct channel channel = {.engine = session->engine, .cancel_fd = &job->cancel_fd};
    pthread_mutex_unlock(&session->lock);
    return channel.engine ? run_on(&channel, job) : NULL;
}

static struct session_link *take_idle_link(xsched_job *job)
{
    xsched_session *session = job->session;
    for (;;) {
        pthread_mutex_lock(&session->lock);
        struct session_link *link = session->idle_links;
        if (link)
            session->idle_links = link->next;
        pthread_mutex_unlock(&session->lock);
        if (!link || (connection_reusable(link->connection) &&
                      dup3(job->cancel_fd, link->cancel_fd, O_CLOEXEC) >= 0))
            return link;
        link_close(link);
    }
}

static struct session_link *open_link(xsched_job *job, bool *no_daemon)
{
    struct session_link *link = malloc(sizeof *link);
    if (!link) {
        error_no_memory(&job->error);
        return NULL;
    }
    *link = (struct session_link){.cancel_fd = fcntl(job->cancel_fd, F_DUPFD_CLOEXEC, 0)};
    struct connection_options options = {.socket = job->session->socket,
                                         .cancel_fd = &link->cancel_fd};
    if (link->cancel_fd < 0) {
        error_set(&job->error, ERROR_SYSTEM, "cannot open a descriptor: %m");
    } else {
        link->connection = connection_open(&options, &job->error);
        *no_daemon = !link->connection && job->error.kind != ERROR_CANCELLED;
    }
    if (link->connection)
        return link;
    link_close(link);
    return NULL;
}

/* Takes the link. */
static struct job_outcome *run_over(struct session_link *link, xsched_job *job, bool *no_daemon)
{
    xsched_session *session = job->session;
    struct job_outcome *outcome = run_on(&(struct channel){.connection = link->connection}, job);
    *no_daemon = connection_lost(link->connection);
    if (!outcome) {
        link_close(link);
        return NULL;
    }
    pthread_mutex_lock(&session->lock);
    link->next = session->idle_links;
    session->idle_links = link;
    pthread_mutex_unlock(&session->lock);
    return outcome;
}

static struct job_outcome *run_in_daemon(xsched_job *job, bool *no_daemon)
{
    struct session_link *link = take_idle_link(job);
    struct job_outcome *outcome = link ? run_over(link, job, no_daemon) : NULL;
    /* The daemon may have hung up on an idle connection just as it was taken. */
    if (link && !*no_daemon)
        return outcome;
    link = open_link(job, no_daemon);
    return link ? run_over(link, job, no_daemon) : NULL;
}

struct job_outcome *session_run(xsched_job *job, bool *no_daemon)
{
    xsched_mode mode = job->session->mode;
    *no_daemon = false;
    if ((unsigned)mode > XSCHED_DAEMON_OR_IN_PROCESS) {
        error_set(&job->error, ERROR_INPUT, "the session's mode, %d, is unknown", (int)mode);
        return NULL;
    }
    if (mode != XSCHED_IN_PROCESS) {
        struct job_outcome *outcome = run_in_daemon(job, no_daemon);
        if (!*no_daemon || mode == XSCHED_DAEMON)
            return outcome;
        *no_daemon = false;
    }
    return run_in_process(job);
}
