/* The inside of libxsched. */
#ifndef XSCHED_LIBRARY_INTERNAL_H
#define XSCHED_LIBRARY_INTERNAL_H

#include "client/channel/service.h"
#include "client/xsched.h"
#include "common/snapshot/builder.h"

struct library_result {
    xsched_cost cost;
    xsched_rows rows; /* owns the two arrays of activities, and borrows the rest */
};

struct cancel {
    atomic_bool asked, armed;
    atomic_uint callers; /* that are inside xsched_job_cancel() */
    int fd;              /* while armed; readable once asked */
};

/* Fails, and stays unarmed, if the job has been cancelled. */
bool cancel_arm(struct cancel *cancel, struct error *error);
void cancel_disarm(struct cancel *cancel);

struct xsched_job {
    xsched_session *session;
    struct job_options options;
    uint32_t max_table_bytes;
    bool activities;
    char **labels; /* each KEY=VALUE */
    size_t label_count, label_room;
    struct scratch_range *scratch; /* none, one for all tiles, or one for each */
    size_t scratch_count;

    xsched_progress progress;
    void *progress_context;
    size_t phases_reported;

    struct phase_builder builder;
    struct destination *destinations; /* of the transfer being added */
    size_t destination_room;
    struct program_phase *phases; /* the last one's phase is NULL while it is being built */
    size_t phase_count, phase_room;

    struct cancel cancel;
    bool has_run;
    struct job_outcome *outcome;
    struct library_result *results; /* by phase */

    xsched_status status;
    struct error error;
    bool no_daemon; /* says what the error was */
    char notice[640];
};

/* XSCHED_OK if the job can still be described and run. */
xsched_status check_open(xsched_job *job);

/* Makes the job's error its verdict, unless the step went well. */
xsched_status conclude(xsched_job *job, bool went_well);

static inline bool has_succeeded(const xsched_job *job)
{
    return job && job->outcome && job->status == XSCHED_OK;
}

/* The phase that is being built, or NULL. */
struct program_phase *open_phase(const xsched_job *job);
bool end_phase(xsched_job *job); /* does nothing if none is */

/* Takes over the reference, even on failure. NULL begins a phase. */
bool append_phase(xsched_job *job, uint32_t id, struct phase *phase, struct error *error);

/* As check_open() and conclude(), for a call that adds transfers to the open phase. */
xsched_status check_adding(xsched_job *job);
xsched_status conclude_adding(xsched_job *job, bool added);

/* Checks what the builder cannot see for itself, and makes room for the destinations. */
bool prepare_transfer(xsched_job *job, uint32_t width, size_t destination_count);
bool refuse_transfer(xsched_job *job, const char *fault); /* names the next one. Returns false */

void report_progress(xsched_job *job, size_t phases_done);

/* Adds the job's phases, which must all have ended, to an empty program. */
bool program_of_job(xsched_job *job, struct program *program);
bool attach_scratch(xsched_job *job, struct program *program);

/* For running programs where the job's session says, with its labels, callbacks and budget. */
bool open_service(xsched_job *job, struct session_service *service);
void close_service(xsched_job *job, const struct session_service *service);

/* Fills in each phase's cost, and points its rows at the job's outcome. */
bool rows_publish(xsched_job *job, const struct program *program);
void rows_clear(xsched_job *job);

#endif
