/* Which sockets to try, in what order, and when to start or replace a daemon. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/channel/connection_state.h"
#include "client/channel/discovery.h"
#include "client/channel/hello.h"
#include "client/channel/launch.h"
#include "common/base/clock.h"
#include "proto/unix_socket.h"

enum {
    MAX_REPLY_FRAME = 256 << 20,
    LONG_WAIT_MS = 30000, /* of silence; a daemon at work speaks five times a second */
    SHORT_WAIT_MS = 1500,
    NAMED_GRACE_MS = 100,
    LONGEST_PAUSE_MS = 160, /* between attempts to start a daemon */
};

enum connect_result { ATTEMPT_CONNECTED, ATTEMPT_ABSENT, ATTEMPT_FAILED };

/* What a socket's place says about the daemon behind it. */
enum socket_kind {
    SOCKET_NAMED,    /* the user wants it, whatever it is */
    SOCKET_IN_CACHE, /* it has our cache, though in a container under another name */
    SOCKET_SPARE,    /* likewise, unless another user has made the folder */
    SOCKET_SHARED,   /* it may have any cache */
};

struct opening {
    struct connection *connection;
    const char *named; /* the socket, or NULL */
    struct user_places places;
    uint64_t deadline_ns;
    bool may_replace;
};

static int ms_left(const struct opening *opening)
{
    uint64_t now = clock_ns();
    return now < opening->deadline_ns ? (int)((opening->deadline_ns - now) / NS_PER_MS) + 1 : 1;
}

static bool dial(struct opening *opening, const char *path, struct error *error)
{
    struct connection *connection = opening->connection;
    connection_reset(connection);
    snprintf(connection->socket, sizeof connection->socket, "%s", path);
    if (!unix_socket_check(path, error))
        return false;
    int ms = connection->timeout_ms = ms_left(opening);
    struct timeval timeout = {ms / 1000, ms % 1000 * 1000L};
    connection->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection->fd >= 0 &&
        setsockopt(connection->fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
        unix_socket_connect(connection->fd, path))
        return true;
    return error_set(error, ERROR_SYSTEM, "no daemon at %s: %m", path);
}

/* A daemon that someone set up by hand, or for the machine, is meant for all who find it. */
static bool is_for_another_cache(const struct opening *opening, const json_t *answer)
{
    bool matters = paths_from_environment("XSCHED_CACHE_DIR") ||
                   json_is_true(json_object_get(answer, "onDemand"));
    return matters && hello_has_other_cache(answer, opening->places.cache_dir);
}

/* Whether it has stopped in time does not matter: the next daemon waits for its lock. */
static enum connect_result dismiss_daemon(struct opening *opening, struct error *error)
{
    opening->may_replace = false;
    if (connection_send(opening->connection, message_create("stop"), error))
        json_decref(connection_expect(opening->connection, "done", error));
    return ATTEMPT_ABSENT;
}

static enum connect_result judge(struct opening *opening, enum socket_kind kind,
                                 const json_t *answer, bool own_daemon, struct error *error)
{
    struct connection *connection = opening->connection;
    const char *cache_dir = opening->places.cache_dir;
    if (kind == SOCKET_SHARED && is_for_another_cache(opening, answer))
        return ATTEMPT_ABSENT;
    if (opening->may_replace && hello_wants_replacing(answer) && launch_allowed(cache_dir, error))
        return dismiss_daemon(opening, error);
    struct daemon_facts *daemon = &connection->daemon;
    hello_read(answer, own_daemon, daemon);
    if (kind == SOCKET_NAMED && paths_from_environment("XSCHED_CACHE_DIR") &&
        hello_has_other_cache(answer, cache_dir))
        error_set(&daemon->mismatch, ERROR_SYSTEM,
                  "the daemon at %s has its cache in %s, and not in XSCHED_CACHE_DIR",
                  connection->socket, daemon->cache_dir);
    connection->at_fault = hello_is_older(answer); /* it may not know an option, or an input */
    return ATTEMPT_CONNECTED;
}

static enum connect_result attempt(struct opening *opening, const char *path, enum socket_kind kind,
                                   struct error *error)
{
    struct connection *connection = opening->connection;
    if (!dial(opening, path, error))
        return ATTEMPT_ABSENT;
    bool own_daemon = unix_socket_peer(connection->fd).uid == paths_user();
    if (kind == SOCKET_SPARE && !own_daemon)
        return ATTEMPT_ABSENT;
    json_t *answer = connection_send(connection, hello_create(own_daemon), error)
                         ? connection_expect(connection, "hello", error)
                         : NULL;
    if (!answer) {
        /* A daemon that hangs up without a greeting is leaving. A silent one holds its place. */
        bool left = connection->lost && !connection_reusable(connection);
        return left ? ATTEMPT_ABSENT : ATTEMPT_FAILED;
    }
    enum connect_result result = judge(opening, kind, answer, own_daemon, error);
    json_decref(answer);
    return result;
}

static enum connect_result attempt_usual(struct opening *opening, struct error *error)
{
    const struct user_places *places = &opening->places;
    char path[PATH_MAX];
    enum connect_result result = ATTEMPT_ABSENT;
    if (*places->socket)
        result = attempt(opening, places->socket, SOCKET_NAMED, error);
    if (result == ATTEMPT_ABSENT && paths_cache_socket(path, places->cache_dir))
        result = attempt(opening, path, SOCKET_IN_CACHE, error);
    if (result == ATTEMPT_ABSENT && paths_spare_socket(path, places->cache_dir))
        result = attempt(opening, path, SOCKET_SPARE, error);
    if (result == ATTEMPT_ABSENT && !*places->socket && paths_runtime_socket(path))
        result = attempt(opening, path, SOCKET_SHARED, error);
    if (result == ATTEMPT_ABSENT)
        result = attempt(opening, paths_system_socket(), SOCKET_SHARED, error);
    if (result == ATTEMPT_ABSENT)
        error_set(error, ERROR_SYSTEM, "no daemon is running for the cache in %s",
                  *places->cache_dir ? places->cache_dir : "HOME, which is not set");
    return result;
}

static enum connect_result find(struct opening *opening, struct error *error)
{
    return opening->named ? attempt(opening, opening->named, SOCKET_NAMED, error)
                          : attempt_usual(opening, error);
}

/* After `xschedd & xschedctl submit`, the client may be the quicker of the two. */
static enum connect_result find_shortly(struct opening *opening, struct error *error)
{
    enum connect_result result = ATTEMPT_ABSENT;
    for (int pause_ms = 5; result == ATTEMPT_ABSENT && pause_ms < NAMED_GRACE_MS; pause_ms *= 2) {
        poll(NULL, 0, pause_ms);
        result = find(opening, error);
    }
    return result;
}

static enum connect_result cannot_start(const struct error *cause, struct error *error)
{
    error_set(error, cause->kind, "cannot start a daemon: %s", cause->message);
    return ATTEMPT_FAILED;
}

/* Of many clients that start a daemon at once, one succeeds, and the others find that one. */
static enum connect_result start_and_find(struct opening *opening, struct error *error)
{
    struct connection *connection = opening->connection;
    struct launch launch = {connection->options.start, "--on-demand", opening->named,
                            opening->deadline_ns, connection->cancel_fd};
    struct error said;
    if (!launch_allowed(opening->places.cache_dir, &said))
        return cannot_start(&said, error);
    for (int pause_ms = 5;; pause_ms *= pause_ms < LONGEST_PAUSE_MS ? 2 : 1) {
        enum launch_result launched = launch_daemon(&launch, &said);
        if (launched == LAUNCH_FAILED)
            return cannot_start(&said, error);
        if (launched == LAUNCH_CONTESTED)
            poll(NULL, 0, pause_ms);
        else
            opening->may_replace = false; /* the next would be no different */
        enum connect_result result = find(opening, error);
        if (launched == LAUNCH_DONE)
            connection->daemon.warning = said;
        if (result != ATTEMPT_ABSENT)
            return result;
        if (ms_left(opening) < 2 * LONGEST_PAUSE_MS)
            return launched == LAUNCH_DONE ? ATTEMPT_FAILED : cannot_start(&said, error);
    }
}

static bool reach(struct connection *connection, int wait_ms, struct error *error)
{
    const struct connection_options *options = &connection->options;
    struct opening opening = {.connection = connection,
                              .named = paths_named_socket(options->socket),
                              .deadline_ns = clock_ns() + (uint64_t)wait_ms * NS_PER_MS};
    opening.may_replace = options->start != START_NEVER && !opening.named;
    discover_places(&opening.places);
    enum connect_result result = find(&opening, error);
    if (result != ATTEMPT_ABSENT || options->start == START_NEVER)
        return result == ATTEMPT_CONNECTED;
    if (opening.named && !options->start_if_named)
        return find_shortly(&opening, error) == ATTEMPT_CONNECTED;
    return start_and_find(&opening, error) == ATTEMPT_CONNECTED;
}

static bool read_waits(enum patience patience, int *greeting_ms, int *reply_ms, struct error *error)
{
    *greeting_ms = patience == PATIENCE_ALWAYS ? LONG_WAIT_MS : SHORT_WAIT_MS;
    *reply_ms = patience == PATIENCE_NONE ? SHORT_WAIT_MS : LONG_WAIT_MS;
    const char *text = paths_from_environment("XSCHED_TIMEOUT");
    if (!text)
        return true;
    char *end;
    long seconds = strtol(text, &end, 10);
    if (*end || seconds < 1 || seconds > 86400)
        return error_set(error, ERROR_INPUT, "XSCHED_TIMEOUT must be 1 to 86400 seconds, not %s",
                         text);
    *greeting_ms = *reply_ms = (int)seconds * 1000;
    return true;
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
    connection->decoder.limit = MAX_REPLY_FRAME;
    connection_watch(connection, options);
    int greeting_ms, reply_ms;
    if (!read_waits(options->patience, &greeting_ms, &reply_ms, error) ||
        !reach(connection, greeting_ms, error)) {
        connection_close(connection);
        return NULL;
    }
    connection->timeout_ms = reply_ms;
    return connection;
}
