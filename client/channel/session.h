/*
 * Where jobs run: in the daemon, or else here. xschedctl and the library both go through a session,
 * so it never prints or exits. It makes connections and threads when a job first needs them, and
 * keeps them for later jobs. Any number of threads may run jobs in one session at once.
 */
#ifndef XSCHED_CLIENT_CHANNEL_SESSION_H
#define XSCHED_CLIENT_CHANNEL_SESSION_H

#include "client/channel/input.h"

struct session;

enum session_mode {
    SESSION_AUTOMATIC,      /* SESSION_DAEMON if a socket is named, or else the next */
    SESSION_DAEMON_OR_HERE, /* here for each job to which the daemon is of no use */
    SESSION_DAEMON,
    SESSION_HERE,
};

struct session_options {
    enum session_mode mode;
    const char *socket; /* copied. NULL: $XSCHED_SOCKET, or else the daemon is looked for */
    enum daemon_start start;
    uint32_t workers; /* for jobs that run here; 0 for one a core */
};

struct session_phase {
    uint32_t id;
    struct phase *phase;
};

/* All of it is borrowed for the call. The callbacks may be NULL, and run on the caller's thread. */
struct session_job {
    struct request request;

    struct input *input; /* a snapshot; if NULL, the phases */
    const struct session_phase *phases;
    size_t phase_count;

    const int *cancel_fd; /* may be NULL. Once it is readable, the job ends with ERROR_CANCELLED */
    void (*progress)(void *context, const struct job_progress *progress);

    /* A line for the user on what does not fail the job: why it runs here, say. */
    void (*notice)(void *context, const char *line);
    void *context;
};

struct session_result {
    struct job_outcome *outcome; /* the caller's; NULL after a failure */
    bool no_daemon;              /* the failure was that none could be reached, or it was lost */
};

/* NULL when out of memory. */
struct session *session_create(const struct session_options *options);
void session_free(struct session *session); /* no job may be running. Accepts NULL */

struct session_result session_submit(struct session *session, const struct session_job *job,
                                     struct error *error);

#endif
