/* libxsched as a frontend uses it, in process and against a real daemon. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "tests/support/library_jobs.h"
#include "tests/support/phases.h"
#include "tests/support/private_daemon.h"
#include "tests/support/suite.h"

enum { SEEDS = 24, THREADS = 6 };

struct frontend {
    pthread_t thread;
    xsched_session *session;
    uint64_t fingerprints[SEEDS];
};

static void *run_seeds(void *argument)
{
    struct frontend *frontend = argument;
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        frontend->fingerprints[seed] = run_seed(frontend->session, seed, NULL);
    return NULL;
}

START_TEST(threads_sharing_sessions_get_the_same_right_rows_in_either_place)
{
    struct private_daemon daemon = {0};
    private_daemon_start(&daemon);
    xsched_session *sessions[] = {xsched_session_create(XSCHED_DAEMON, daemon.socket, 0),
                                  xsched_session_create(XSCHED_IN_PROCESS, NULL, 2)};
    struct frontend frontends[THREADS];
    for (int i = 0; i < THREADS; i++) {
        frontends[i].session = sessions[i % 2];
        pthread_create(&frontends[i].thread, NULL, run_seeds, &frontends[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(frontends[i].thread, NULL);
        for (int seed = 0; seed < SEEDS; seed++) {
            ck_assert_uint_ne(frontends[i].fingerprints[seed], 0);
            ck_assert_uint_eq(frontends[i].fingerprints[seed], frontends[0].fingerprints[seed]);
        }
    }
    xsched_session_free(sessions[0]);
    xsched_session_free(sessions[1]);
    private_daemon_stop(&daemon, SIGTERM);
    private_daemon_remove(&daemon);
}

/* SIGPIPE keeps its default action here, so raising it would fail the test. */
START_TEST(a_session_outlives_its_daemon)
{
    struct private_daemon daemon = {0};
    private_daemon_start(&daemon);
    xsched_session *strict = xsched_session_create(XSCHED_DAEMON, daemon.socket, 0);
    xsched_session *lenient = xsched_session_create(XSCHED_DAEMON_OR_IN_PROCESS, daemon.socket, 1);
    uint32_t reused = 1;
    uint64_t fingerprint = run_seed(strict, 1, &reused);
    ck_assert(fingerprint && !reused);
    ck_assert(run_seed(lenient, 1, &reused) == fingerprint && reused);

    private_daemon_stop(&daemon, SIGKILL);
    expect_failure(job_with(strict, eight_words), XSCHED_NO_DAEMON, daemon.socket);
    ck_assert(run_seed(lenient, 1, &reused) == fingerprint && !reused);

    private_daemon_start(&daemon);
    ck_assert(run_seed(strict, 1, &reused) == fingerprint && reused);
    ck_assert(run_seed(lenient, 1, &reused) == fingerprint && reused);
    xsched_session_free(strict);
    xsched_session_free(lenient);
    private_daemon_stop(&daemon, SIGTERM);
    private_daemon_remove(&daemon);
}

static void *cancel_soon(void *job)
{
    usleep(20000);
    xsched_job_cancel(job);
    return NULL;
}

static void expect_cancel_to_end(xsched_job *job)
{
    pthread_t thread;
    pthread_create(&thread, NULL, cancel_soon, job);
    xsched_job_run(job);
    pthread_join(thread, NULL);
    expect_failure(job, XSCHED_CANCELLED, "cancel");
}

START_TEST(a_cancel_ends_the_wait_for_a_stopped_daemon_and_spares_the_next_job)
{
    struct private_daemon daemon = {0};
    private_daemon_start(&daemon);
    xsched_session *session = xsched_session_create(XSCHED_DAEMON_OR_IN_PROCESS, daemon.socket, 1);
    xsched_job *finished = job_with(session, eight_words);
    ck_assert_int_eq(xsched_job_run(finished), XSCHED_OK);
    xsched_job_cancel(finished);
    ck_assert_ptr_nonnull(xsched_job_rows(finished, 0));
    ck_assert_uint_ne(run_seed(session, 1, NULL), 0);
    xsched_job_free(finished);

    kill(daemon.pid, SIGSTOP);
    expect_cancel_to_end(job_with(session, eight_words)); /* on a kept connection */
    expect_cancel_to_end(job_with(session, eight_words)); /* on a new one */
    kill(daemon.pid, SIGCONT);
    ck_assert_uint_ne(run_seed(session, 2, NULL), 0);
    xsched_session_free(session);
    private_daemon_stop(&daemon, SIGTERM);
    private_daemon_remove(&daemon);
}

START_TEST(a_cancel_ends_a_job_in_process)
{
    xsched_session *session = xsched_session_create(XSCHED_IN_PROCESS, NULL, 1);
    xsched_job *job = job_with(session, eight_words);
    xsched_job_cancel(job);
    expect_failure(job, XSCHED_CANCELLED, "cancel");

    struct phase_list list = generated_phases((struct workload_options){.name = "mlp"});
    job = xsched_job_create(session, MAX_TILES);
    xsched_job_set(job, XSCHED_OPTION_EFFORT, XSCHED_EFFORT_MAX);
    for (size_t i = 0; i < list.count; i++)
        add_phase(job, list.items[i].id, list.items[i].phase);
    expect_cancel_to_end(job);
    ck_assert_uint_ne(run_seed(session, 1, NULL), 0);
    phase_list_clear(&list);
    xsched_session_free(session);
}

START_TEST(a_job_keeps_its_first_failure_and_names_the_place)
{
    xsched_session *session = xsched_session_create(XSCHED_IN_PROCESS, NULL, 1);
    const xsched_transfer bad[] = {
        {4, 8, XSCHED_WORD32, 1, &from, 1, &to},   {0, 0, XSCHED_WORD32, 1, &from, 1, &to},
        {0, 8, XSCHED_PAIRED64, 1, &from, 1, &to}, {0, 8, 2, 1, &from, 1, &to},
        {0, 8, XSCHED_WORD32, 0, NULL, 1, &to},    {0, 8, XSCHED_WORD32, 1, NULL, 1, &to},
        {0, 8, XSCHED_WORD32, 1, &from, 0, NULL},  {0, 8, XSCHED_WORD32, 1, &from, 1, NULL},
        {0, 8, XSCHED_WORD32, 1, &from, ~0U, &to},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        xsched_job *job = job_with(session, bad[i]);
        ck_assert_int_eq(xsched_job_begin_phase(job, 6), XSCHED_INVALID);
        expect_failure(job, XSCHED_INVALID, "phase 5: transfer 1");
    }
    expect_failure(xsched_job_create(session, MAX_TILES + 1), XSCHED_INVALID, "1473");
    expect_failure(xsched_job_create(NULL, 4), XSCHED_NO_MEMORY, "out of memory");

    xsched_job *job = xsched_job_create(session, 4);
    xsched_job_add_transfers(job, &eight_words, 1);
    expect_failure(job, XSCHED_INVALID, "no phase has been begun");
    job = job_with(session, eight_words);
    xsched_job_begin_phase(job, 5);
    expect_failure(job, XSCHED_INVALID, "phase 5 is given twice");
    job = job_with(session, eight_words);
    xsched_job_set(job, XSCHED_OPTION_EFFORT, 3);
    expect_failure(job, XSCHED_INVALID, "no option 0 of value 3");
    job = job_with(session, eight_words);
    xsched_job_set(job, XSCHED_OPTION_MAX_ROW_WORDS, 1);
    expect_failure(job, XSCHED_LIMIT, "phase 5");
    job = job_with(session, eight_words);
    ck_assert_int_eq(xsched_job_run(job), XSCHED_OK);
    expect_failure(job, XSCHED_INVALID, "has run already");
    xsched_session_free(session);
}

START_TEST(rows_come_in_the_order_begun_with_activities_on_request)
{
    xsched_session *session = xsched_session_create(XSCHED_IN_PROCESS, NULL, 2);
    xsched_job *job = xsched_job_create(session, 4);
    xsched_job_begin_phase(job, 30);
    xsched_job_begin_phase(job, 20);
    xsched_job_add_transfers(job, &eight_words, 1);
    xsched_job_set(job, XSCHED_OPTION_ACTIVITIES, 1);
    ck_assert_int_eq(xsched_job_run(job), XSCHED_OK);
    ck_assert(*xsched_job_error(job) == '\0');
    const xsched_rows *empty = xsched_job_rows(job, 0), *rows = xsched_job_rows(job, 1);
    ck_assert(empty->phase == 30 && empty->row_starts[4] == 4 && empty->activity_starts[4] == 0);
    ck_assert(rows->phase == 20 && !xsched_job_rows(job, 2));
    for (uint32_t tile = 0; tile <= 4; tile++)
        ck_assert_uint_eq(rows->activity_starts[tile], min_u32(tile, 2));
    const xsched_activity *send = &rows->activities[0], *receive = &rows->activities[1];
    ck_assert(send->kind == XSCHED_SEND && send->address == from && send->words == 8);
    ck_assert(receive->kind == XSCHED_RECEIVE && receive->address == to.address);
    ck_assert_uint_eq(receive->memory_end_cycle, rows->event_cycles);
    xsched_job_free(job);
    xsched_session_free(session);
}

START_TEST(jobs_that_are_kept_hold_no_descriptors)
{
    enum { DESCRIPTORS = 64, JOBS = 2 * DESCRIPTORS };
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, before.rlim_max}), 0);
    xsched_session *session = one_worker();
    xsched_job *jobs[JOBS];
    for (size_t i = 0; i < JOBS; i++)
        jobs[i] = job_with(session, eight_words);
    for (size_t i = 0; i < JOBS; i++)
        ck_assert_int_eq(xsched_job_run(jobs[i]), XSCHED_OK);
    for (size_t i = 0; i < JOBS; i++)
        xsched_job_free(jobs[i]);
    xsched_session_free(session);
    setrlimit(RLIMIT_NOFILE, &before);
}

int main(void)
{
    setenv("XSCHED_TIMEOUT", "600", 1); /* a slow daemon is not a lost one */
    return RUN_TESTS("library", threads_sharing_sessions_get_the_same_right_rows_in_either_place,
                     a_session_outlives_its_daemon,
                     a_cancel_ends_the_wait_for_a_stopped_daemon_and_spares_the_next_job,
                     a_cancel_ends_a_job_in_process,
                     a_job_keeps_its_first_failure_and_names_the_place,
                     rows_come_in_the_order_begun_with_activities_on_request,
                     jobs_that_are_kept_hold_no_descriptors);
}
