#include "client/cli/control.h"

static enum exit_status run(struct invocation *call)
{
    next_flag(call);
    return control_ask(call, message_create("stop"), "done", NULL);
}

const struct command stop_command = {
    .name = "stop",
    .operands = "",
    .summary = "stop the daemon, once its running jobs have ended",
    .notes = "It returns when the cache is closed, and another daemon could start.",
    .run = run,
};
