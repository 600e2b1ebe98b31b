/*
 * The client's side of a job, in the shape of common/job/job.h but blocking:
 *
 *     request_start, [request_offer_file], unless it hit: request_feed..., then request_finish
 *
 * Any call may report that the job has failed; connection_lost() tells that from a lost daemon.
 */
#ifndef XSCHED_CLIENT_CHANNEL_REQUEST_H
#define XSCHED_CLIENT_CHANNEL_REQUEST_H

#include "client/channel/connection.h"

struct request {
    const struct job_options *options;
    const char *name;          /* for the daemon's log and status; may be NULL */
    const char *const *labels; /* each KEY=VALUE */
    uint32_t label_count;
};

bool request_start(struct connection *connection, const struct request *request,
                   struct error *error);

/* On a hit the job is over, and `*outcome` is set. Otherwise that is NULL: feed the file. */
bool request_offer_file(struct connection *connection, struct hash file,
                        struct job_outcome **outcome, struct error *error);

/* Both borrow their input. Bytes go fastest in pieces of FRAME_DATA_SIZE. */
bool request_feed(struct connection *connection, const void *bytes, size_t size,
                  struct error *error);
bool request_feed_phase(struct connection *connection, uint32_t id, const struct phase *phase,
                        struct error *error);

/* Ends the input and waits. */
struct job_outcome *request_finish(struct connection *connection, struct error *error);

/* A request of its own. A table that is not in the cache is an ERROR_INPUT. */
struct row_table *request_get(struct connection *connection, uint64_t fingerprint,
                              struct error *error);

#endif
