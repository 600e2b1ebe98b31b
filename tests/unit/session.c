/* A session with many jobs, and a daemon that never answers. */
#include "client/channel/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/unix_socket.h"
#include "tests/support/phases.h"
#include "tests/support/suite.h"

enum { JOBS = 3 };

static void count_notice(void *count, const char *line)
{
    assert_contains(line, "has not answered");
    assert_contains(line, "; scheduling locally");
    ++*(int *)count;
}

/* Returns the number of notices. */
static int run_jobs(struct session *session)
{
    int notices = 0;
    struct phase_builder builder = {.tile_count = 2};
    add_unicast(&builder, 0, 0x50000, 1, 0x80000, 8);
    struct session_phase phase = {7, finished_phase(&builder)};
    struct job_options options = job_default_options();
    struct session_job job = {.request.options = &options,
                              .phases = &phase,
                              .phase_count = 1,
                              .notice = count_notice,
                              .context = &notices};
    for (int i = 0; i < JOBS; i++) {
        struct error error;
        struct job_outcome *outcome = session_submit(session, &job, &error).outcome;
        ck_assert_msg(outcome, "%s", error.message);
        ck_assert_uint_eq(outcome->phases[0].figures.id, 7);
        job_outcome_free(outcome);
    }
    phase_release(phase.phase);
    return notices;
}

START_TEST(only_the_first_job_waits_for_a_silent_daemon)
{
    char folder[] = "/tmp/xsched-XXXXXX", path[64];
    ck_assert(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/socket", folder);
    int silent = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    ck_assert(unix_socket_bind(silent, path) && listen(silent, JOBS) == 0);
    setenv("XDG_CONFIG_HOME", folder, true);
    unsetenv("XSCHED_TIMEOUT");

    struct session *session =
        session_create(&(struct session_options){.mode = SESSION_DAEMON_OR_HERE, .socket = path});
    int notices = run_jobs(session), connections = 0;
    session_free(session);
    for (int fd; (fd = accept(silent, NULL, NULL)) >= 0; close(fd))
        connections++;
    close(silent);
    unlink(path);
    rmdir(folder);
    ck_assert_int_eq(notices, JOBS);
    ck_assert_int_eq(connections, 1);
}

int main(void)
{
    return RUN_TESTS("session", only_the_first_job_waits_for_a_silent_daemon);
}
