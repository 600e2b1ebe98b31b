#include "client/cli/control.h"

static enum exit_status run(struct invocation *call)
{
    next_flag(call);
    json_t *done;
    enum exit_status status = control_ask(call, message_create("stop"), "done", &done);
    const char *notice = json_string_value(json_object_get(done, "notice"));
    if (notice)
        command_warn(notice);
    json_decref(done);
    return status;
}

const struct command stop_command = {
    .name = "stop",
    .operands = "",
    .summary = "stop the daemon, once its running jobs have ended",
    .notes =
        "Jobs get up to stop-timeout (20s), and then uploads to the remote get up to\n"
        "remote-stop-wait (10s). It returns when the cache is closed, and another could start.",
    .run = run,
};
