/* The time that a frontend waits for a small cached phase: from creating its job to freeing it. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/xsched.h"
#include "common/base/clock.h"
#include "common/base/util.h"
#include "tests/support/private_daemon.h"

enum { TRIPS = 2000 };

struct size {
    uint32_t tiles, transfers;
};

/* Whether the rows were reused. */
static bool make_trip(xsched_session *session, struct size size)
{
    xsched_job *job = xsched_job_create(session, size.tiles);
    xsched_job_begin_phase(job, 0);
    for (uint32_t i = 0; i < size.transfers; i++) {
        uint32_t address = 0x50000;
        xsched_destination to = {(i + 1) % size.tiles, 0x80000};
        xsched_transfer transfer = {i % size.tiles, 32, XSCHED_WORD32, 1, &address, 1, &to};
        xsched_job_add_transfers(job, &transfer, 1);
    }
    if (xsched_job_run(job) != XSCHED_OK) {
        fprintf(stderr, "round_trip: %s\n", xsched_job_error(job));
        exit(EXIT_FAILURE);
    }
    bool reused = xsched_job_rows(job, 0)->reused;
    xsched_job_free(job);
    return reused;
}

static int compare_times(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static void measure(xsched_session *session, struct size size)
{
    double times[TRIPS];
    int hits = 0;
    make_trip(session, size);
    for (int i = 0; i < TRIPS; i++) {
        uint64_t start = clock_ns();
        hits += make_trip(session, size);
        times[i] = (double)(clock_ns() - start) / 1e6;
    }
    qsort(times, TRIPS, sizeof times[0], compare_times);
    printf("%6u %10u %6d %10.3f %10.3f\n", size.tiles, size.transfers, hits, times[TRIPS / 2],
           times[TRIPS * 95 / 100]);
}

int main(void)
{
    static const struct size sizes[] = {{16, 16}, {1472, 64}, {1472, 1472}};
    setenv("XSCHED_TIMEOUT", "120", 1);
    struct private_daemon daemon = {0};
    private_daemon_start(&daemon);
    xsched_session *session = xsched_session_create(XSCHED_DAEMON, daemon.socket, 0);
    printf("A cached phase through libxsched and the daemon, %d times\n", TRIPS);
    printf("%6s %10s %6s %10s %10s\n", "tiles", "transfers", "hits", "median ms", "p95 ms");
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        measure(session, sizes[i]);
    xsched_session_free(session);
    private_daemon_stop(&daemon, SIGTERM);
    private_daemon_remove(&daemon);
    return EXIT_SUCCESS;
}
