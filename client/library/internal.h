/* The inside of libxsched. */
#ifndef XSCHED_LIBRARY_INTERNAL_H
#define XSCHED_LIBRARY_INTERNAL_H

#include "client/channel/channel.h"
#include "client/xsched.h"
#include "common/snapshot/builder.h"

struct library_phase {
    uint32_t id;
    struct phase *phase; /* NULL while it is being built */
    xsched_rows rows;    /* owns the two arrays of activities, and borrows the rest */
};

struct xsched_job {
    xsched_session *session;
    struct job_options options;
    bool activities;

    struct phase_builder builder;
    struct destination *destinations; /* of the transfer being added */
    size_t destination_room;
    struct library_phase *phases;
    size_t phase_count, phase_room;

    atomic_bool cancelled;
    int cancel_fd; /* an eventfd, for waits to see that */
    bool has_run;
    struct job_outcome *outcome;

    xsched_status status;
    struct error error;
};

/* Runs the job's phases where the session says. `no_daemon` tells what a failure was. */
struct job_outcome *session_run(xsched_job *job, bool *no_daemon);

/* Points each phase's rows at the job's outcome. */
bool rows_publish(xsched_job *job);
void rows_clear(xsched_rows *rows);

#endif
