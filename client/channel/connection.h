/*
 * A blocking connection to xschedd. Nothing here prints, exits, raises SIGPIPE or has global state.
 * One thread at a time may use a connection, for any number of requests, one after another. After
 * a call has failed, only connection_lost() and connection_close() are of use.
 */
#ifndef XSCHED_CLIENT_CHANNEL_CONNECTION_H
#define XSCHED_CLIENT_CHANNEL_CONNECTION_H

#include <limits.h>

#include "common/job/job.h"
#include "proto/message.h"

struct connection;

/* Whether to start a daemon if no socket is named and none answers, and where xschedd is. */
enum daemon_start { START_NEVER, START_BESIDE_PROGRAM, START_FROM_PATH };

/* When a silent daemon gets 30 s, and not under 2. XSCHED_TIMEOUT replaces both. */
enum patience { PATIENCE_ALWAYS, PATIENCE_ONCE_GREETED, PATIENCE_NONE };

/* A zeroed one finds a running daemon, and starts none. */
struct connection_options {
    const char *socket; /* NULL: $XSCHED_SOCKET, or else the user's and then the system's */
    enum daemon_start start;
    bool start_if_named; /* start one on a named socket too */
    enum patience patience;
    const int *cancel_fd; /* may be NULL. Once it is readable, waits end with ERROR_CANCELLED */
    void (*progress)(void *context, const struct job_progress *progress); /* may be NULL */
    void *context;
};

/* What the greeting showed. Each text may be "". */
struct daemon_facts {
    long pid;
    char cache_dir[PATH_MAX];
    struct error mismatch;      /* how it is not the daemon that this client would start */
    struct error cache_trouble; /* why it keeps no results */
    struct error warning;       /* that it gave as this client started it */
};

/* NULL means that there is no daemon to work with, and the error says why. */
struct connection *connection_open(const struct connection_options *options, struct error *error);

/* For the next request: takes `cancel_fd`, `progress` and `context` in place of the first ones. */
void connection_watch(struct connection *connection, const struct connection_options *options);

/* The daemon cancels a job that is under way. Accepts NULL. */
void connection_close(struct connection *connection);

/* Whether a failure was the daemon's going away or falling silent, and not the request's fault. */
bool connection_lost(const struct connection *connection);

/* That, or another failure that need not happen elsewhere, such as its want of memory. */
bool connection_at_fault(const struct connection *connection);

/* What the user should know of the daemon_facts, in one line; often "". */
const char *connection_notice(const struct connection *connection);

/* Between requests: false if the daemon has hung up, as it does on idle clients and to stop. */
bool connection_reusable(const struct connection *connection);

const char *connection_socket(const struct connection *connection);
const struct daemon_facts *connection_daemon(const struct connection *connection);

/* Takes the message; NULL counts as a failed allocation. */
bool connection_send(struct connection *connection, json_t *message, struct error *error);
bool connection_send_data(struct connection *connection, const void *bytes, size_t size,
                          struct error *error);

/* The next message but `progress`, for the caller to release. An `error` message is a failure. */
json_t *connection_receive(struct connection *connection, struct error *error);
json_t *connection_expect(struct connection *connection, const char *type, struct error *error);

/* The bytes that a message announced, for the caller to free. */
void *connection_receive_data(struct connection *connection, size_t size, struct error *error);

/*
 * During a pause in a snapshot: shows the daemon that we live, calls the progress function, and
 * fails if the daemon has refused the request or gone away.
 */
bool connection_keep_alive(struct connection *connection, struct error *error);

#endif
