/* Whether the remote can be relied on, and when to test it next. Its owner holds a lock. */
#ifndef XSCHED_DAEMON_REMOTE_HEALTH_H
#define XSCHED_DAEMON_REMOTE_HEALTH_H

#include "daemon/base/counters.h"
#include "daemon/remote/verbs.h"

enum remote_state {
    REMOTE_CONNECTING, /* nothing has been answered yet */
    REMOTE_UP,
    REMOTE_FULL, /* it answers, but refuses writes */
    REMOTE_DOWN,
};

struct health {
    const char *url;
    struct counters *counters;
    uint64_t ping_ms;

    enum remote_state state;
    uint64_t changed_ns, probe_ns, backoff_ms;

    /* The last trouble, which is over if the remote is up. */
    enum remote_state bad_state;
    struct remote_trouble trouble;
};

/* Learns from an answer that the store gave, or failed to give. */
void health_note(struct health *health, const struct remote_request *request,
                 const struct remote_answer *answer);

/* Whether the request may go out. If not, `refusal` says why. */
bool health_allows(const struct health *health, const struct remote_request *request,
                   struct remote_answer *refusal);

#endif
