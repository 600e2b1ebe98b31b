/* What the commands that only talk to the daemon share. */
#ifndef XSCHED_CLIENT_CLI_CONTROL_H
#define XSCHED_CLIENT_CLI_CONTROL_H

#include "client/channel/connection.h"
#include "client/cli/command.h"

typedef bool control_action(struct connection *connection, void *context, struct error *error);

/* Connects, starting a daemon if need be; acts, prints any error, and gives the exit status. */
enum exit_status control_run(const struct invocation *call, control_action *action, void *context);

/*
 * Takes the request. If `reply` is not NULL, it gets the answer of that type on success. No daemon
 * is started just to give its status or to stop.
 */
enum exit_status control_ask(const struct invocation *call, json_t *request, const char *type,
                             json_t **reply);

#endif
