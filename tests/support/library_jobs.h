/* Jobs for the tests of libxsched. */
#ifndef XSCHED_TESTS_LIBRARY_JOBS_H
#define XSCHED_TESTS_LIBRARY_JOBS_H

#include "client/xsched.h"
#include "common/snapshot/phase.h"

static const uint32_t from = 0x50000;
static const xsched_destination to = {1, 0x80000};
static const xsched_transfer eight_words = {0, 8, XSCHED_WORD32, 1, &from, 1, &to};

xsched_session *one_worker(void); /* in process */

void add_phase(xsched_job *job, uint32_t id, const struct phase *phase);
xsched_job *job_of(xsched_session *session, const struct phase *phase);

/* On 4 tiles, phase 5: `eight_words`, and then this transfer. */
xsched_job *job_with(xsched_session *session, xsched_transfer transfer);

/* The arrays alone, as a frontend sees them, must be a table that the verifier passes. */
bool rows_are_right(const xsched_rows *rows, const struct phase *phase);

/* The fingerprint of a random phase's rows, or 0 if they are not right. `reused` may be NULL. */
uint64_t run_seed(xsched_session *session, uint64_t seed, uint32_t *reused);

/* Runs the job and frees it. */
void expect_failure(xsched_job *job, xsched_status status, const char *message);

#endif
