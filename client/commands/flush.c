#include "client/cli/control.h"

static const struct flag flags[] = {
    {FLAG_LONG, "remote", NULL, "also delete all that the farm keeps under this daemon's prefix"},
    {0},
};

static enum exit_status run(struct invocation *call)
{
    bool remote = false;
    while (next_flag(call) != FLAG_END)
        remote = true;
    return control_ask(call, json_pack("{ss sb}", "type", "flush", "remote", remote), "done", NULL);
}

const struct command flush_command = {
    .name = "flush",
    .operands = "",
    .summary = "empty the daemon's cache",
    .flags = flags,
    .run = run,
};
