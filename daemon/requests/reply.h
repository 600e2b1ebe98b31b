/* Sends a job's outcome, no faster than the client reads it. */
#ifndef XSCHED_DAEMON_REQUESTS_REPLY_H
#define XSCHED_DAEMON_REQUESTS_REPLY_H

#include "daemon/requests/handlers.h"

struct reply {
    struct job_outcome *outcome;
    bool begun;
    uint32_t phases_sent;
    uint64_t events_sent;
};

/* Goes on until the peer is congested, or finishes the request. */
void reply_advance(struct reply *reply, struct peer *peer);

#endif
