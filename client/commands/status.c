#include "client/status/status.h"

#include <stdio.h>

#include "client/cli/control.h"
#include "proto/fields.h"

enum { FLAG_JSON = FLAG_LONG, FLAG_PROMETHEUS, FLAG_ZERO, FLAG_BY, FLAG_FARM };

static const struct flag flags[] = {
    {FLAG_JSON, "json", NULL, "print one JSON object"},
    {FLAG_PROMETHEUS, "prometheus", NULL, "print Prometheus's text format"},
    {FLAG_ZERO, "zero", NULL, "first reset this daemon's counters and its figures by label"},
    {FLAG_BY, "by", "KEY", "print a line for each value of this label"},
    {FLAG_FARM, "farm", NULL, "with --by: for all daemons that share the remote"},
    {0},
};

struct choices {
    bool json, prometheus, zero, farm;
    const char *by;
};

static struct choices read_choices(struct invocation *call)
{
    struct choices choices = {0};
    for (int id; (id = next_flag(call)) != FLAG_END;) {
        choices.json |= id == FLAG_JSON;
        choices.prometheus |= id == FLAG_PROMETHEUS;
        choices.zero |= id == FLAG_ZERO;
        choices.farm |= id == FLAG_FARM;
        choices.by = id == FLAG_BY ? call->value : choices.by;
    }
    if (choices.prometheus && (choices.json || choices.by))
        usage_error(call, "--prometheus goes with neither --json nor --by");
    if (choices.zero && choices.by)
        usage_error(call, "--zero resets every label, so it does not go with --by");
    if (choices.farm && !choices.by)
        usage_error(call, "--farm needs --by KEY");
    return choices;
}

static void print(json_t *status, const struct choices *choices)
{
    json_object_del(status, "type");
    if (choices->by) {
        status_print_labels(json_object_get(status, "values"), choices->by, choices->json);
    } else if (choices->json) {
        json_dumpf(status, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    } else if (choices->prometheus) {
        status_print_prometheus(status);
    } else {
        status_print_text(status);
    }
}

static enum exit_status run(struct invocation *call)
{
    struct choices choices = read_choices(call);
    json_t *request =
        json_pack("{ss sb sb}", "type", "status", "zero", choices.zero, "farm", choices.farm);
    if (choices.by)
        request = object_with(request, "by", message_text(choices.by));
    json_t *status;
    enum exit_status result = control_ask(call, request, "status", &status);
    if (status)
        print(status, &choices);
    json_decref(status);
    return result;
}

const struct command status_command = {
    .name = "status",
    .operands = "",
    .summary = "show the daemon's jobs, cache and counters",
    .flags = flags,
    .run = run,
};
