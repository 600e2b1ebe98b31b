/* Which socket to try, in what order, and when to start a daemon. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/channel/connection_state.h"
#include "client/channel/discovery.h"

enum {
    MAX_REPLY_FRAME = 256 << 20,
    DEFAULT_TIMEOUT_S = 30, /* of silence; a daemon at work speaks five times a second */
    NAMED_GRACE_MS = 100,
    LONGEST_PAUSE_MS = 500, /* between attempts to start a daemon */
};

enum connect_result { ATTEMPT_CONNECTED, ATTEMPT_ABSENT, ATTEMPT_FAILED };

static enum connect_result greet(struct connection *connection, struct error *error)
{
    json_t *hello = connection_send(connection, message_create("hello"), error)
                        ? connection_expect(connection, "hello", error)
                        : NULL;
    connection->daemon_pid = (long)json_integer_value(json_object_get(hello, "pid"));
    json_decref(hello);
    if (hello)
        return ATTEMPT_CONNECTED;
    /* A daemon that hangs up without a greeting is leaving. A silent one still holds its place. */
    bool left = connection->lost && !connection_reusable(connection);
    return left ? ATTEMPT_ABSENT : ATTEMPT_FAILED;
}

static enum connect_result attempt(struct connection *connection, const char *path,
                                   struct error *error)
{
    connection_reset(connection);
    snprintf(connection->socket, sizeof connection->socket, "%s", path);
    struct sockaddr_un address;
    if (!paths_socket_address(path, &address, error))
        return ATTEMPT_ABSENT;
    struct timeval timeout = {.tv_sec = connection->timeout_s};
    connection->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection->fd < 0 ||
        setsockopt(connection->fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) ||
        TEMP_FAILURE_RETRY(connect(connection->fd, (struct sockaddr *)&address, sizeof address))) {
        error_set(error, ERROR_SYSTEM, "no daemon at %s: %m", path);
        return ATTEMPT_ABSENT;
    }
    return greet(connection, error);
}

/* Of many clients that start a daemon at once, one succeeds, and the others find that one. */
static enum connect_result start_and_attempt(struct connection *connection, const char *path,
                                             struct error *error)
{
    int waited_ms = 0;
    for (int pause_ms = 5;; pause_ms = pause_ms < LONGEST_PAUSE_MS ? 2 * pause_ms : pause_ms) {
        struct error cause;
        enum launch launch = launch_daemon(connection->options.start, NULL, &cause);
        if (launch == LAUNCH_CONTESTED)
            waited_ms += poll(NULL, 0, pause_ms) ? 0 : pause_ms;
        enum connect_result result = attempt(connection, path, error);
        if (result != ATTEMPT_ABSENT)
            return result;
        waited_ms += launch == LAUNCH_READY ? LONGEST_PAUSE_MS : 0;
        if (launch == LAUNCH_FAILED || waited_ms >= connection->timeout_s * 1000) {
            if (launch != LAUNCH_READY)
                error_set(error, ERROR_SYSTEM, "cannot start a daemon: %s", cause.message);
            return ATTEMPT_FAILED;
        }
    }
}

/* After `xschedd & xschedctl submit`, the client may be the quicker of the two. */
static enum connect_result attempt_named(struct connection *connection, const char *path,
                                         struct error *error)
{
    enum connect_result result = attempt(connection, path, error);
    for (int pause_ms = 5;
         result == ATTEMPT_ABSENT && connection->options.start && pause_ms < NAMED_GRACE_MS;
         pause_ms *= 2) {
        poll(NULL, 0, pause_ms);
        result = attempt(connection, path, error);
    }
    return result;
}

static enum connect_result attempt_defaults(struct connection *connection, struct error *error)
{
    char own[PATH_MAX];
    if (!discover_user_socket(own, error))
        return ATTEMPT_FAILED;
    struct error cause;
    enum connect_result result = attempt(connection, *own ? own : paths_system_socket(), error);
    if (result != ATTEMPT_ABSENT || !*own)
        return result;
    result = attempt(connection, paths_system_socket(), &cause);
    if (result == ATTEMPT_FAILED)
        *error = cause;
    if (result == ATTEMPT_ABSENT && connection->options.start)
        return start_and_attempt(connection, own, error);
    return result;
}

static bool read_timeout(int *seconds, struct error *error)
{
    const char *text = paths_from_environment("XSCHED_TIMEOUT");
    char *end = "";
    long value = text ? strtol(text, &end, 10) : DEFAULT_TIMEOUT_S;
    *seconds = (int)value;
    return (!*end && value >= 1 && value <= 86400) ||
           error_set(error, ERROR_INPUT, "XSCHED_TIMEOUT must be 1 to 86400 seconds, not %s", text);
}

struct connection *connection_open(const struct connection_options *options, struct error *error)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        error_no_memory(error);
        return NULL;
    }
    connection->options = *options;
    connection->fd = -1;
    connection->cancel_fd = options->cancel_fd ? *options->cancel_fd : -1;
    connection->decoder.limit = MAX_REPLY_FRAME;
    const char *named = paths_named_socket(options->socket);
    if (read_timeout(&connection->timeout_s, error) &&
        (named ? attempt_named(connection, named, error) : attempt_defaults(connection, error)) ==
            ATTEMPT_CONNECTED)
        return connection;
    connection_close(connection);
    return NULL;
}
