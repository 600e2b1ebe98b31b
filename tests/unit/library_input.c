/* The ways into a job of libxsched, and the way back out to a snapshot. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/util.h"
#include "tests/support/library_jobs.h"
#include "tests/support/phases.h"
#include "tests/support/random_phase.h"
#include "tests/support/suite.h"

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

enum { LONG_LIST = 200 };

/* Unicasts, but for a multicast at every 50th, and for `odd` at `place`. */
static void fill_list(xsched_transfer *list, size_t place, xsched_transfer odd)
{
    static const xsched_destination both[] = {{2, 0x90000}, {3, 0x90000}};
    for (uint32_t i = 0; i < LONG_LIST; i++) {
        list[i] = eight_words;
        list[i].words = 1 + i;
        if (i % 50 == 0) {
            list[i].destination_count = 2;
            list[i].destinations = both;
        }
    }
    list[place] = odd;
}

static struct phase *phase_of_list(const xsched_transfer *list)
{
    struct phase_builder builder = {.tile_count = 4};
    for (const xsched_transfer *t = list; t < list + LONG_LIST; t++) {
        struct destination copy[2];
        for (uint32_t i = 0; i < t->destination_count; i++)
            copy[i] = (struct destination){t->destinations[i].tile, t->destinations[i].address};
        struct transfer_spec spec = {t->source, t->words, false, 1, t->destination_count,
                                     &from,     copy};
        ck_assert(phase_builder_add(&builder, &spec, &(struct error){0}));
    }
    return finished_phase(&builder);
}

static xsched_job *job_of_list(xsched_session *session, const xsched_transfer *list)
{
    xsched_job *job = xsched_job_create(session, 4);
    xsched_job_begin_phase(job, 5);
    xsched_job_add_transfers(job, list, LONG_LIST);
    return job;
}

static xsched_job *job_of_list_as_columns(xsched_session *session, const xsched_transfer *list)
{
    uint32_t sources[LONG_LIST], words[LONG_LIST], widths[LONG_LIST], addresses[LONG_LIST];
    uint32_t starts[LONG_LIST + 1] = {0}, to_tiles[2 * LONG_LIST], to_addresses[2 * LONG_LIST];
    for (uint32_t i = 0, at = 0; i < LONG_LIST; starts[++i] = at) {
        sources[i] = list[i].source;
        words[i] = list[i].words;
        widths[i] = list[i].width;
        addresses[i] = *list[i].source_addresses;
        for (uint32_t n = 0; n < list[i].destination_count; n++, at++) {
            to_tiles[at] = list[i].destinations[n].tile;
            to_addresses[at] = list[i].destinations[n].address;
        }
    }
    return job_of_columns(session, (xsched_columns){LONG_LIST, sources, words, widths, NULL,
                                                    LONG_LIST, addresses, starts, starts[LONG_LIST],
                                                    to_tiles, to_addresses});
}

START_TEST(unicasts_in_a_long_list_are_kept_and_checked_like_any_transfer)
{
    xsched_session *session = one_worker();
    xsched_transfer list[LONG_LIST];
    fill_list(list, 0, eight_words);
    struct phase *phase = phase_of_list(list);

    xsched_job *(*const ways[])(xsched_session *,
                                const xsched_transfer *) = {job_of_list, job_of_list_as_columns};
    const xsched_transfer faults[] = {{1, 8, XSCHED_WORD32, 1, &from, 1, &to},
                                      {0, 0, XSCHED_WORD32, 1, &from, 1, &to},
                                      {0, 8, XSCHED_PAIRED64, 1, &from, 1, &to},
                                      {0, 8, 2, 1, &from, 1, &to},
                                      {4, 8, XSCHED_WORD32, 1, &from, 1, &to}};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        fill_list(list, 0, eight_words);
        xsched_job *job = ways[way](session, list);
        xsched_job_run(job);
        ck_assert(rows_are_right(xsched_job_rows(job, 0), phase));
        xsched_job_free(job);
        for (size_t i = 0; i < COUNT_OF(faults); i++) {
            fill_list(list, 171, faults[i]);
            expect_failure(ways[way](session, list), XSCHED_INVALID, "phase 5: transfer 171: ");
        }
    }
    phase_release(phase);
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

int main(void)
{
    return RUN_TESTS("library_input", a_job_can_be_written_at_any_time_and_loads_as_it_was,
                     a_write_that_fails_says_why_and_spares_the_job,
                     a_snapshot_joins_the_phases_before_it_or_names_its_fault,
                     columns_are_transfers_and_are_never_read_past_their_lengths,
                     unicasts_in_a_long_list_are_kept_and_checked_like_any_transfer,
                     a_transfer_as_long_as_memory_allows_is_split_for_the_caller);
}
