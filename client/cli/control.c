#include "client/cli/control.h"

enum exit_status control_run(const struct invocation *call, control_action *action, void *context)
{
    struct error error;
    struct connection_options options = {.socket = call->socket};
    struct connection *connection = connection_open(&options, &error);
    enum exit_status status =
        connection && action(connection, context, &error) ? EXIT_DONE : command_fail(&error);
    if (!connection || connection_lost(connection))
        status = EXIT_NO_DAEMON;
    connection_close(connection);
    return status;
}

struct question {
    json_t *request;
    const char *type;
    json_t *reply;
};

static bool ask(struct connection *connection, void *context, struct error *error)
{
    struct question *question = context;
    if (connection_send(connection, json_incref(question->request), error))
        question->reply = connection_expect(connection, question->type, error);
    return question->reply != NULL;
}

enum exit_status control_ask(const struct invocation *call, json_t *request, const char *type,
                             json_t **reply)
{
    struct question question = {request, type, NULL};
    enum exit_status status = control_run(call, ask, &question);
    json_decref(request);
    if (reply)
        *reply = question.reply;
    else
        json_decref(question.reply);
    return status;
}
