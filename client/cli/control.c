#include "client/cli/control.h"

static enum exit_status connect_and_act(const struct invocation *call, enum daemon_start start,
                                        control_action *action, void *context)
{
    struct error error;
    struct connection_options options = {.socket = call->socket, .start = start};
    struct connection *connection = connection_open(&options, &error);
    if (connection && start != START_NEVER && *connection_notice(connection))
        command_warn(connection_notice(connection));
    enum exit_status status =
        connection && action(connection, context, &error) ? EXIT_DONE : command_fail(&error);
    if (!connection || connection_lost(connection))
        status = EXIT_NO_DAEMON;
    connection_close(connection);
    return status;
}

enum exit_status control_run(const struct invocation *call, control_action *action, void *context)
{
    return connect_and_act(call, START_BESIDE_PROGRAM, action, context);
}

struct control_question {
    json_t *request;
    const char *type;
    json_t *reply;
};

static bool ask(struct connection *connection, void *context, struct error *error)
{
    struct control_question *question = context;
    if (connection_send(connection, json_incref(question->request), error))
        question->reply = connection_expect(connection, question->type, error);
    return question->reply != NULL;
}

enum exit_status control_ask(const struct invocation *call, json_t *request, const char *type,
                             json_t **reply)
{
    struct control_question question = {request, type, NULL};
    bool about_daemon = message_is(request, "status") || message_is(request, "stop");
    enum exit_status status =
        connect_and_act(call, about_daemon ? START_NEVER : START_BESIDE_PROGRAM, ask, &question);
    json_decref(request);
    if (reply)
        *reply = question.reply;
    else
        json_decref(question.reply);
    return status;
}
