/*
 * A queue of calls, the threads that hand them to a backend, and the clock that watches them.
 * backend.h has the other side. Any thread may call these.
 */
#ifndef XSCHED_DAEMON_REMOTE_LANE_H
#define XSCHED_DAEMON_REMOTE_LANE_H

#include <sys/queue.h>

#include "daemon/remote/backend.h"

/* It starts one block from malloc, which also holds what the request points to. */
struct remote_call {
    struct remote_request request;
    atomic_uint references; /* a stuck attempt may read the request long after the call has ended */
    TAILQ_ENTRY(remote_call) link;
    uint64_t deadline_ns;
};

TAILQ_HEAD(call_queue, remote_call);

void call_release(struct remote_call *call);

struct lane_setup {
    const struct backend *backend;
    const struct remote_settings *settings;
    const struct remote_address *address;
    uint64_t silence_ms; /* how long the store may give no sign of life */

    /* Gives back a call that was added, once, with no lock held. */
    void (*answered)(void *owner, struct remote_call *call, struct remote_answer *answer);
    void *owner;
};

struct lane *lane_open(const struct lane_setup *setup, struct error *error);

/* False if a thread is stuck: then what the setup points to must never be freed. Accepts NULL. */
bool lane_close(struct lane *lane);

void lane_add(struct lane *lane, struct remote_call *call);

/* Whether the store has gone silent, or is slower than doing without it. If so, it says which. */
bool lane_overdue(struct lane *lane, struct remote_answer *failure);

/* Answers every call with this failure, without waiting for the backend. */
void lane_abandon(struct lane *lane, const struct remote_answer *failure);

uint64_t lane_latency_ns(struct lane *lane); /* of the quicker recent answers */

#endif
