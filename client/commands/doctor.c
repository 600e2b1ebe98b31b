/* `doctor`: tries each thing that a job depends on, and says what is wrong and what to do. */
#include <stdio.h>

#include "client/cli/control.h"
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

static bool report_daemon(const struct connection *connection, const json_t *status)
{
    char text[1024];
    snprintf(text, sizeof text, "version %s, process %lld, on %s", status_text(status, "version"),
             status_count(status, "pid"), connection_socket(connection));
    bool good = report("daemon", true, text, "");
    if (*connection_notice(connection))
        good = report("daemon", false, connection_notice(connection),
                      "run `xschedctl stop`; the next command starts a new one");
    if (*status_text(status, "cacheTrouble"))
        good = report("daemon", false, status_text(status, "cacheTrouble"),
                      "give it a cache folder that it can write, with room, as XSCHED_CACHE_DIR");
    return good;
}

/* The daemon tests the remote, since its user, settings and variables are the ones that count. */
static bool check_daemon(const struct invocation *call)
{
    struct error error;
    struct connection_options options = {.socket = call->socket, .start = START_BESIDE_PROGRAM};
    struct connection *connection = connection_open(&options, &error);
    json_t *status = NULL;
    if (connection &&
        connection_send(connection, json_pack("{ss sb}", "type", "status", "check", true), &error))
        status = connection_expect(connection, "status", &error);
    bool good;
    if (status) {
        good = report_daemon(connection, status);
        good &= report_remote(status);
    } else {
        good = report("daemon", false, error.message,
                      "mend what failed above, or else run xschedd by hand to see its log");
    }
    json_decref(status);
    connection_close(connection);
    return good;
}

static enum exit_status run(struct invocation *call)
{
    next_flag(call);
    return check_daemon(call) ? EXIT_DONE : EXIT_FAILED;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "check the config, cache, socket and remote, and say how to mend each",
    .notes = "It starts a daemon if `submit` would, and has it write, read and delete an entry of\n"
             "the remote. The exit status is 1 if any check fails.",
    .run = run,
};
