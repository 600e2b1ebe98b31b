#include <stdio.h>

#include "client/channel/connection.h"
#include "client/channel/discovery.h"
#include "client/cli/command.h"

/* Nothing starts a daemon on a named socket unasked, but here it is asked. */
static struct connection *reach_named(const char *socket, struct error *error)
{
    struct connection_options options = {.socket = socket};
    struct connection *connection = connection_open(&options, error);
    if (connection)
        return connection;
    struct error cause;
    enum launch launch = launch_daemon(START_BESIDE_PROGRAM, socket, &cause);
    options.start = START_BESIDE_PROGRAM; /* allows a rival a moment to listen */
    connection = connection_open(&options, error);
    if (!connection && launch != LAUNCH_READY)
        error_set(error, ERROR_SYSTEM, "cannot start a daemon: %s", cause.message);
    return connection;
}

static enum exit_status run(struct invocation *call)
{
    next_flag(call);
    struct error error;
    const char *named = call->socket ? call->socket : paths_from_environment("XSCHED_SOCKET");
    struct connection *connection =
        named
            ? reach_named(named, &error)
            : connection_open(&(struct connection_options){.start = START_BESIDE_PROGRAM}, &error);
    if (!connection) {
        command_fail(&error);
        return EXIT_NO_DAEMON;
    }
    printf("xschedd is running as process %ld, on %s\n", connection_daemon_pid(connection),
           connection_socket(connection));
    connection_close(connection);
    return EXIT_DONE;
}

const struct command start_command = {
    .name = "start",
    .operands = "",
    .summary = "start a daemon in the background, unless one is running",
    .notes = "It logs to `log` in its cache folder, and exits when it has been idle for idle-exit.",
    .run = run,
};
