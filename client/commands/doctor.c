/* `doctor`: tries each thing that a job depends on, and says what is wrong and what to do. */
#include <stdio.h>

#include "client/channel/connection.h"
#include "client/cli/checks.h"
#include "client/status/status.h"

static bool report(const char *subject, bool good, const char *text, const char *cure)
{
    printf("%-6s %-8s ", good ? "ok" : "FAILED", subject);
    status_print_name(text);
    if (!good && *cure) {
        printf("\n%-15s to mend it: ", "");
        status_print_name(cure);
    }
    putchar('\n');
    fflush(stdout);
    return good;
}

static bool report_finding(struct finding finding)
{
    return report(finding.subject, finding.good, finding.text, finding.cure);
}

static bool report_remote(const json_t *status)
{
    const json_t *remote = json_object_get(status, "remote");
    const json_t *steps = json_object_get(status, "remoteCheck");
    if (!json_is_object(remote))
        return report("remote", true, "none is set", "");
    if (!steps)
        return report("remote", false, "this daemon is too old to test it", "run `xschedctl stop`");
    bool good = true;
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        char text[1024];
        snprintf(text, sizeof text, "%s%s: %s: %s", status_text(remote, "url"),
                 json_is_true(json_object_get(remote, "readOnly")) ? " (read-only)" : "",
                 status_text(step, "step"), status_text(step, "text"));
        good &= report("remote", json_is_true(json_object_get(step, "good")), text,
                       status_text(step, "cure"));
    }
    return good;
}

/* The daemon tests the remote, since its user, settings and variables are the ones that count. */
static bool check_remote(const struct invocation *call)
{
    struct error error;
    struct connection_options options = {.socket = call->socket};
    struct connection *connection = connection_open(&options, &error);
    if (!connection) {
        printf("%-6s %-8s %s\n", "-", "remote", "not tested, as no daemon answers");
        return false;
    }
    json_t *status = NULL;
    if (connection_send(connection, json_pack("{ss sb}", "type", "status", "check", true), &error))
        status = connection_expect(connection, "status", &error);
    bool good = status ? report_remote(status)
                       : report("remote", false, error.message, "see the daemon's log");
    json_decref(status);
    connection_close(connection);
    return good;
}

static enum exit_status run(struct invocation *call)
{
    next_flag(call);
    bool good = report_finding(check_config(call));
    good &= report_finding(check_socket(call));
    good &= report_finding(check_cache(call));
    good &= check_remote(call);
    return good ? EXIT_DONE : EXIT_FAILED;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "check the config, cache, socket and remote, and say how to mend each",
    .notes = "It starts a daemon if `submit` would, and has it write, read and delete an entry of\n"
             "the remote. The exit status is 1 if any check fails.",
    .run = run,
};
