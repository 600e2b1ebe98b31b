#include "tests/support/library_jobs.h"

#include "common/machine/geometry.h"
#include "common/verify/verify.h"
#include "tests/support/random_phase.h"
#include "tests/support/suite.h"

void add_phase(xsched_job *job, uint32_t id, const struct phase *phase)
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

xsched_job *job_of(xsched_session *session, const struct phase *phase)
{
    xsched_job *job = xsched_job_create(session, phase->tile_count);
    add_phase(job, 9, phase);
    return job;
}

bool rows_are_right(const xsched_rows *rows, const struct phase *phase)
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

uint64_t run_seed(xsched_session *session, uint64_t seed, uint32_t *reused)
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

void expect_failure(xsched_job *job, xsched_status status, const char *message)
{
    ck_assert_int_eq(xsched_job_run(job), status);
    assert_contains(xsched_job_error(job), message);
    ck_assert_ptr_null(xsched_job_rows(job, 0));
    xsched_job_free(job);
}

xsched_job *job_with(xsched_session *session, xsched_transfer transfer)
{
    xsched_job *job = xsched_job_create(session, 4);
    xsched_job_begin_phase(job, 5);
    xsched_job_add_transfers(job, (xsched_transfer[]){eight_words, transfer}, 2);
    return job;
}

xsched_session *one_worker(void)
{
    return xsched_session_create(XSCHED_IN_PROCESS, NULL, 1);
}
