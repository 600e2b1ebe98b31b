#include <stdio.h>

#include "client/channel/connection.h"
#include "client/cli/command.h"

static enum exit_status run(struct invocation *call)
{
    next_flag(call);
    struct error error;
    struct connection_options options = {
        .socket = call->socket, .start = START_BESIDE_PROGRAM, .start_if_named = true};
    struct connection *connection = connection_open(&options, &error);
    if (!connection) {
        command_fail(&error);
        return EXIT_NO_DAEMON;
    }
    if (*connection_notice(connection))
        command_warn(connection_notice(connection));
    printf("xschedd is running as process %ld, on %s\n", connection_daemon(connection)->pid,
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
