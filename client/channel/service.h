/* Work that takes several jobs of a session: a table budget, and the rest of common/analysis. */
#ifndef XSCHED_CLIENT_CHANNEL_SERVICE_H
#define XSCHED_CLIENT_CHANNEL_SERVICE_H

#include "client/channel/session.h"
#include "common/analysis/program.h"

/*
 * session_submit(), with the rows of all phases held to a budget for each tile, unless that is 0.
 * Under a budget, the outcome has its tables and phases.
 */
struct session_result session_submit_within(struct session *session, const struct session_job *job,
                                            uint64_t max_table_bytes, struct error *error);

/* Set the first three fields. */
struct session_service {
    struct session *session;
    struct session_job job;   /* for every job, but for its options and input */
    uint64_t max_table_bytes; /* likewise; 0 for no limit */

    bool no_daemon; /* as in struct session_result, of the last job */
    bool noticed;   /* only the first job's notices are passed on, since the rest repeat them */
};

/* The result borrows its argument. */
struct job_service session_service_of(struct session_service *service);

#endif
