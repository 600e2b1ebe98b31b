/* libxsched as a frontend uses it, in process and against a real daemon. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/xsched.h"
#include "common/base/util.h"
#include "common/machine/geometry.h"
#include "common/verify/verify.h"
#include "tests/support/phases.h"
#include "tests/support/private_daemon.h"
#include "tests/support/random_phase.h"
#include "tests/support/suite.h"

static void add_phase(xsched_job *job, uint32_t id, const struct phase *phase)
{
    xsched_destination destinations[MAX_TILES];
    xsched_job_begin_phase(job, id);
    for (const struct transfer *t = phase->transfers; t < phase->transfers + phase->transfer_count;
         t++) {
        for (uint32_t i = 0, at = t->first_destination; i < t->destination_count; i++, at++)
            destinations[i] = (xsched_destination){phase->destination_tiles[at],
                                                   phase->destination_addresses[at]};
        xsched_transfer transfer = {t->source,
                                    t->words,
                                    t->paired,
                                    t->source_count,
                                    phase->source_addresses + t->first_source,
                                    t->destination_count,
                                    destinations};
        xsched_job_add_transfers(job, &transfer, 1);
    }
}

static xsched_job *job_of(xsched_session *session, const struct phase *phase)
{
    xsched_job *job = xsched_job_create(session, phase->tile_count);
    add_phase(job, 9, phase);
    return job;
}

/* The arrays alone, as a frontend sees them, must be a table that the verifier passes. */
static bool rows_are_right(const xsched_rows *rows, const struct phase *phase)
{
    if (!rows)
        return false;
    struct error error;
    struct row_table table = {.tile_count = rows->tile_count,
                              .iterations = rows->iterations,
                              .horizon = rows->event_cycles,
                              .tile_cycles = (uint32_t *)rows->tile_event_cycles,
                              .incoming_bases = (uint32_t *)rows->incoming_bases,
                              .row_starts = (uint32_t *)rows->row_starts,
                              .words = (uint32_t *)rows->words,
                              .patch_starts = (uint32_t *)rows->patch_starts,
                              .patch_offsets = (uint32_t *)rows->patch_offsets,
                              .patch_values = (uint32_t *)rows->patch_values};
    return verify_table(phase, &table, &(struct runner){0}, &error) &&
           table_hash(&table).low == rows->fingerprint &&
           rows->lower_bound_cycles <= rows->event_cycles;
}

/* The fingerprint of a random phase's rows, or 0 if they are not right. */
static uint64_t run_seed(xsched_session *session, uint64_t seed, uint32_t *reused)
{
    struct phase *phase = random_phase(seed);
    xsched_job *job = job_of(session, phase);
    xsched_job_run(job);
    const xsched_rows *rows = xsched_job_rows(job, 0);
    uint64_t fingerprint = rows_are_right(rows, phase) ? rows->fingerprint : 0;
    if (rows && reused)
        *reused = rows->reused;
    xsched_job_free(job);
    phase_release(phase);
    return fingerprint;
}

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

static void expect_failure(xsched_job *job, xsched_status status, const char *message)
{
    ck_assert_int_eq(xsched_job_run(job), status);
    assert_contains(xsched_job_error(job), message);
    ck_assert_ptr_null(xsched_job_rows(job, 0));
    xsched_job_free(job);
}

static const uint32_t from = 0x50000;
static const xsched_destination to = {1, 0x80000};
static const xsched_transfer eight_words = {0, 8, XSCHED_WORD32, 1, &from, 1, &to};

static xsched_job *job_with(xsched_session *session, xsched_transfer transfer)
{
    xsched_job *job = xsched_job_create(session, 4);
    xsched_job_begin_phase(job, 5);
    xsched_job_add_transfers(job, (xsched_transfer[]){eight_words, transfer}, 2);
    return job;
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

static xsched_session *one_worker(void)
{
    return xsched_session_create(XSCHED_IN_PROCESS, NULL, 1);
}

/* Frees the job. */
static uint64_t fingerprint_of(xsched_job *job, size_t index)
{
    xsched_status status = xsched_job_run(job);
    ck_assert_msg(status == XSCHED_OK, "%s", xsched_job_error(job));
    uint64_t fingerprint = xsched_job_rows(job, index)->fingerprint;
    xsched_job_free(job);
    return fingerprint;
}

struct path {
    char text[32];
};

static struct path path_of(int fd)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

START_TEST(a_job_can_be_written_at_any_time_and_loads_as_it_was)
{
    xsched_session *session = one_worker();
    struct path path = path_of(memfd_create("snapshot", 0));
    for (uint64_t seed = 0; seed < 8; seed++) {
        struct phase *phase = random_phase(seed);
        xsched_job *job = job_of(session, phase);
        if (seed % 3 == 1)
            ck_assert_int_eq(xsched_job_run(job), XSCHED_OK);
        if (seed % 3 == 2)
            ck_assert_int_eq(xsched_job_add_transfers(job, &(xsched_transfer){0}, 1),
                             XSCHED_INVALID);
        ck_assert_int_eq(xsched_job_write_file(job, path.text), XSCHED_OK);
        xsched_job_free(job);

        job = xsched_job_create(session, 1);
        xsched_job_load_file(job, path.text);
        ck_assert_uint_eq(xsched_job_tile_count(job), phase->tile_count);
        ck_assert_uint_eq(fingerprint_of(job, 0), run_seed(session, seed, NULL));
        phase_release(phase);
    }
    xsched_session_free(session);
}

static void *hang_up_after_a_byte(void *fd)
{
    char byte;
    if (read(*(int *)fd, &byte, 1) == 1)
        close(*(int *)fd);
    return NULL;
}

/* SIGPIPE keeps its default action here. */
START_TEST(a_write_that_fails_says_why_and_spares_the_job)
{
    xsched_session *session = one_worker();
    xsched_job *job = job_with(session, eight_words);
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    struct path path = path_of(ends[1]);
    for (int i = 0; i < 10000; i++) /* more than a pipe holds */
        xsched_job_add_transfers(job, &eight_words, 1);
    pthread_t reader;
    pthread_create(&reader, NULL, hang_up_after_a_byte, &ends[0]);
    xsched_status status = xsched_job_write_file(job, path.text);
    ck_assert(status == XSCHED_SYSTEM && errno == EPIPE);
    pthread_join(reader, NULL);
    ck_assert(xsched_job_write_file(job, "/dev/full") == XSCHED_SYSTEM && errno == ENOSPC);
    ck_assert_int_eq(xsched_job_begin_phase(job, 6), XSCHED_OK);
    xsched_job_free(job);
    xsched_session_free(session);
}

static void load_text(xsched_job *job, const char *text)
{
    xsched_job_load_memory(job, text, strlen(text));
}

START_TEST(a_snapshot_joins_the_phases_before_it_or_names_its_fault)
{
    static const char empty_phase[] = "{\"schema_version\":3,\"tile_count\":4,"
                                      "\"phases\":[{\"phase\":6,\"transfers\":[]}]}";
    xsched_session *session = one_worker();
    xsched_job *job = job_with(session, eight_words);
    load_text(job, empty_phase);
    ck_assert_uint_eq(xsched_job_phase_count(job), 2);
    ck_assert_uint_eq(fingerprint_of(job, 0), fingerprint_of(job_with(session, eight_words), 0));

    job = xsched_job_create(session, 4);
    load_text(job, empty_phase);
    xsched_job_add_transfers(job, &eight_words, 1);
    expect_failure(job, XSCHED_INVALID, "no phase has been begun");
    job = job_with(session, eight_words);
    load_text(job, "{\"schema_version\":3,\"tile_count\":6,\"phases\":[]}");
    expect_failure(job, XSCHED_INVALID, "the snapshot has 6 tiles, but the job's phases have 4");
    job = xsched_job_create(session, 4);
    xsched_job_load_memory(job, NULL, 0);
    expect_failure(job, XSCHED_INVALID, "empty");
    job = xsched_job_create(session, 4);
    xsched_job_cancel(job);
    load_text(job, empty_phase);
    ck_assert_uint_eq(xsched_job_phase_count(job), 0);
    expect_failure(job, XSCHED_CANCELLED, "cancel");
    xsched_session_free(session);
}

static xsched_job *job_of_columns(xsched_session *session, xsched_columns columns)
{
    xsched_job *job = xsched_job_create(session, 4);
    xsched_job_begin_phase(job, 5);
    xsched_job_add_columns(job, &columns);
    return job;
}

START_TEST(columns_are_transfers_and_are_never_read_past_their_lengths)
{
    xsched_session *session = one_worker();
    const xsched_columns good = {.count = 2,
                                 .sources = (uint32_t[]){0, 0},
                                 .words = (uint32_t[]){8, 8},
                                 .source_address_count = 2,
                                 .source_addresses = (uint32_t[]){from, from},
                                 .destination_count = 2,
                                 .destination_tiles = (uint32_t[]){to.tile, to.tile},
                                 .destination_addresses = (uint32_t[]){to.address, to.address}};
    ck_assert_uint_eq(fingerprint_of(job_of_columns(session, good), 0),
                      fingerprint_of(job_with(session, eight_words), 0));
    xsched_columns bad = good;
    bad.destination_count = 1;
    expect_failure(job_of_columns(session, bad), XSCHED_INVALID, "hold 1 destinations, but");
    bad = good;
    bad.source_address_starts = (uint32_t[]){0, 3, 2};
    expect_failure(job_of_columns(session, bad), XSCHED_INVALID, "phase 5: transfer 0: its source");
    bad = good;
    bad.words = NULL;
    expect_failure(job_of_columns(session, bad), XSCHED_INVALID, "a column is NULL");
    xsched_session_free(session);
}

START_TEST(a_cost_has_no_rows_and_knows_only_its_own_figures)
{
    xsched_session *session = one_worker();
    xsched_job *job = job_with(session, eight_words);
    xsched_job_set(job, XSCHED_OPTION_COST_ONLY, 1);
    ck_assert(!xsched_job_cost(job, 0) && !xsched_job_figure_name(job, 0, 0));
    ck_assert_int_eq(xsched_job_run(job), XSCHED_OK);
    const xsched_cost *cost = xsched_job_cost(job, 0);
    ck_assert(cost->phase == 5 && cost->row_words > 4 && cost->event_cycles >= 16);
    ck_assert(!xsched_job_rows(job, 0) && !xsched_job_cost(job, 1));
    ck_assert_int_eq(xsched_job_table_bytes(job, (xsched_table_bytes[4]){0}), XSCHED_INVALID);
    ck_assert(xsched_job_figure(job, 0, "horizonCycles").number == cost->event_cycles);
    ck_assert_uint_eq(xsched_job_figure(job, 0, "rowFingerprint").kind, XSCHED_FIGURE_NONE);
    ck_assert_uint_eq(xsched_job_figure(job, 0, "nothing").kind, XSCHED_FIGURE_NONE);
    ck_assert_uint_eq(xsched_job_figure(job, 1, "horizonCycles").kind, XSCHED_FIGURE_NONE);
    xsched_job_free(job);
    xsched_session_free(session);
}

static void count_progress(void *last, size_t phases_done, size_t phase_count)
{
    ck_assert(phases_done > *(size_t *)last && phase_count == 50);
    *(size_t *)last = phases_done;
}

START_TEST(progress_only_rises_and_ends_at_the_last_phase)
{
    xsched_session *session = one_worker();
    xsched_job *job = xsched_job_create(session, 4);
    size_t last = 0;
    xsched_job_on_progress(job, count_progress, &last);
    for (uint32_t id = 0; id < 50; id++) {
        xsched_job_begin_phase(job, id);
        xsched_job_add_transfers(job,
                                 &(xsched_transfer){0, id + 1, XSCHED_WORD32, 1, &from, 1, &to}, 1);
    }
    ck_assert_int_eq(xsched_job_run(job), XSCHED_OK);
    ck_assert_uint_eq(last, 50);
    xsched_job_free(job);
    xsched_session_free(session);
}

START_TEST(a_transfer_as_long_as_memory_allows_is_split_for_the_caller)
{
    xsched_session *session = one_worker();
    struct phase_builder builder = {.tile_count = 4};
    add_unicast(&builder, 0, from, 2, 0x60000, 100000);
    struct phase *phase = finished_phase(&builder);
    xsched_job *job = job_of(session, phase);
    xsched_job_set(job, XSCHED_OPTION_ACTIVITIES, 1);
    ck_assert_int_eq(xsched_job_run(job), XSCHED_OK);
    const xsched_rows *rows = xsched_job_rows(job, 0);
    ck_assert(rows_are_right(rows, phase));
    uint32_t words = 0;
    for (uint32_t i = rows->activity_starts[2]; i < rows->activity_starts[3]; i++) {
        ck_assert_uint_eq(rows->activities[i].transfer, 0);
        words += rows->activities[i].words;
    }
    ck_assert_uint_eq(words, 100000);
    phase_release(phase);
    xsched_job_free(job);
    xsched_session_free(session);
}

/* A long message to tile 2, which can be paired only if its partner has somewhere to put a copy. */
static xsched_job *job_with_scratch_on(xsched_session *session, uint32_t tile)
{
    xsched_range ranges[8] = {0};
    ranges[tile] = (xsched_range){0xc8000, 16384};
    xsched_job *job = xsched_job_create(session, 8);
    xsched_job_set(job, XSCHED_OPTION_SELECT_WIDTHS, 1);
    xsched_job_set(job, XSCHED_OPTION_ACTIVITIES, 1);
    xsched_job_set_scratch(job, ranges, 8);
    xsched_job_begin_phase(job, 0);
    xsched_job_add_transfers(
        job,
        &(xsched_transfer){0, 2000, XSCHED_WORD32, 1, &from, 1, &(xsched_destination){2, 0x80000}},
        1);
    return job;
}

/* Frees the job. */
static uint32_t cycles_of(xsched_job *job)
{
    xsched_status status = xsched_job_run(job);
    ck_assert_msg(status == XSCHED_OK, "%s", xsched_job_error(job));
    uint32_t cycles = xsched_job_cost(job, 0)->event_cycles;
    xsched_job_free(job);
    return cycles;
}

START_TEST(scratch_serves_only_the_tile_that_has_it)
{
    xsched_session *session = one_worker();
    ck_assert_uint_lt(cycles_of(job_with_scratch_on(session, 3)), 1500);
    ck_assert_uint_gt(cycles_of(job_with_scratch_on(session, 6)), 2000);
    xsched_job *job = job_with_scratch_on(session, 3);
    xsched_job_set_scratch(job, NULL, 0);
    ck_assert_uint_gt(cycles_of(job), 2000);
    xsched_session_free(session);
}

START_TEST(scratch_moves_with_its_tile_in_a_remap)
{
    xsched_session *session = one_worker();
    xsched_job *job = job_with_scratch_on(session, 6);
    static const xsched_destination apart[] = {
        {5, 0x90000}, {6, 0x90000}, {4, 0x90000}, {7, 0x90000}};
    xsched_job_begin_phase(job, 1);
    xsched_job_add_transfers(job, &(xsched_transfer){0, 4000, XSCHED_WORD32, 1, &from, 2, apart},
                             1);
    xsched_job_add_transfers(job,
                             &(xsched_transfer){2, 4000, XSCHED_WORD32, 1, &from, 2, apart + 2}, 1);
    xsched_tile_map map;
    ck_assert_int_eq(xsched_remap(job, &(uint32_t){5}, 1, &map), XSCHED_OK);
    ck_assert(map.tiles[5] == 5 && map.tiles[6] == 4 && map.cycles_after < map.cycles_before);

    xsched_job_begin_phase(job, 2);
    xsched_job_add_transfers(
        job,
        &(xsched_transfer){5, 8, XSCHED_WORD32, 1, &from, 1, &(xsched_destination){4, 0xc8000}}, 1);
    expect_failure(job, XSCHED_INVALID, "phase 2: transfer 0");

    job = job_with(session, eight_words);
    xsched_remap(job, &(uint32_t){4}, 1, &map);
    expect_failure(job, XSCHED_INVALID, "tile 4 is pinned, but there are only 4 tiles");
    xsched_session_free(session);
}

/* The most that a tile needs of the generated mlp under a budget. */
static uint64_t fullest_tile(xsched_session *session, uint32_t budget)
{
    enum { TILES = 64 };
    struct phase_list list = generated_phases(
        (struct workload_options){.name = "mlp", .tile_count = TILES, .iterations = 3});
    xsched_job *job = xsched_job_create(session, TILES);
    xsched_job_set(job, XSCHED_OPTION_MAX_TABLE_BYTES, budget);
    for (size_t i = 0; i < list.count; i++)
        add_phase(job, list.items[i].id, list.items[i].phase);
    xsched_status status = xsched_job_run(job);
    ck_assert_msg(status == XSCHED_OK, "%s", xsched_job_error(job));
    for (size_t i = 0; i < list.count; i++)
        ck_assert(rows_are_right(xsched_job_rows(job, i), list.items[i].phase));
    xsched_table_bytes tiles[TILES];
    ck_assert_int_eq(xsched_job_table_bytes(job, tiles), XSCHED_OK);
    uint64_t most = 0;
    for (const xsched_table_bytes *tile = tiles; tile < tiles + TILES; tile++)
        if (tile->rows + tile->patches > most)
            most = tile->rows + tile->patches;
    phase_list_clear(&list);
    xsched_job_free(job);
    return most;
}

START_TEST(a_table_budget_holds_on_every_tile)
{
    xsched_session *session = one_worker();
    uint32_t budget = (uint32_t)fullest_tile(session, 0) - 8;
    ck_assert_uint_le(fullest_tile(session, budget), budget);
    xsched_session_free(session);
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
                     a_job_can_be_written_at_any_time_and_loads_as_it_was,
                     a_write_that_fails_says_why_and_spares_the_job,
                     a_snapshot_joins_the_phases_before_it_or_names_its_fault,
                     columns_are_transfers_and_are_never_read_past_their_lengths,
                     a_cost_has_no_rows_and_knows_only_its_own_figures,
                     progress_only_rises_and_ends_at_the_last_phase,
                     a_transfer_as_long_as_memory_allows_is_split_for_the_caller,
                     scratch_serves_only_the_tile_that_has_it,
                     scratch_moves_with_its_tile_in_a_remap, a_table_budget_holds_on_every_tile);
}
