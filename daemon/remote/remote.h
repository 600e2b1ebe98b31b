/*
 * A remote store of any kind, behind the verbs of verbs.h. Any thread may call these functions.
 *
 * Every request is answered within a bounded time. The first to fail marks the store down, and
 * from then on requests fail at once, until a probe in the background finds it well again.
 * Look-ups have a lane to themselves, where they overlap, and never queue behind an upload.
 */
#ifndef XSCHED_DAEMON_REMOTE_REMOTE_H
#define XSCHED_DAEMON_REMOTE_REMOTE_H

#include "daemon/remote/address.h"
#include "daemon/remote/health.h"

struct remote;

/* It borrows the settings and counters until the process ends. */
struct remote *remote_create(const struct remote_settings *settings, struct counters *counters,
                             struct error *error);

/* Waits for background requests until then, but gives a store that is down only one more try. */
void remote_drain(struct remote *remote, uint64_t until_ns);
void remote_shut(struct remote *remote); /* fails every request, now and from now on */

/* False if a thread is stuck, and may yet call a receiver. Accepts NULL. */
bool remote_free(struct remote *remote);

/* Keeps the time-outs and starts the probes. Call it several times a second; it never waits. */
void remote_maintain(struct remote *remote);

/* It takes the answer's data, and must not wait. */
typedef void remote_receiver(void *context, struct remote_answer *answer);

/* Copies the request and returns. The receiver, if any, is called once: at once, or on any thread.
 */
void remote_start(struct remote *remote, const struct remote_request *request,
                  remote_receiver *receiver, void *context);

/* These wait for the answers, whose data the caller frees. */
void remote_ask_all(struct remote *remote, const struct remote_request *requests,
                    struct remote_answer *answers, size_t count);
struct remote_answer remote_ask(struct remote *remote, struct remote_request request);

struct remote_status {
    const char *url; /* without user and password */
    struct health health;
    size_t queued_bytes;
    uint64_t latency_ns;
    bool expires; /* the store heeds expiry_ms */
};

struct remote_status remote_status(struct remote *remote);

/* Makes an error of an answer's trouble. Returns false. */
bool remote_failure(const struct remote *remote, const struct remote_answer *answer,
                    struct error *error);

#endif
