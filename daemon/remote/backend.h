/*
 * What a kind of store implements: it takes attempts from a lane, and gives each an answer.
 *
 * It keeps no time-outs, tries nothing twice and judges nobody's health. The lane notices when it
 * is stuck, even in a system call, and remote.c does the rest, the same way for every store.
 */
#ifndef XSCHED_DAEMON_REMOTE_BACKEND_H
#define XSCHED_DAEMON_REMOTE_BACKEND_H

#include <stdatomic.h>

#include "daemon/remote/address.h"
#include "daemon/remote/verbs.h"

struct lane;

struct remote_attempt {
    const struct remote_request *request;
    struct remote_answer answer; /* REMOTE_DONE at first */
    uint64_t sent_ns;      /* when it was taken; a backend that then connects sets it afresh */
    atomic_bool abandoned; /* nobody waits any more: drop its connection, and finish it */
};

/* One thread's way to the store. */
struct remote_link {
    const struct remote_settings *settings;
    const struct remote_address *address;
    struct lane *lane;
    void *connection; /* the backend's own; NULL at first */
};

struct backend {
    void (*serve)(struct remote_link *link); /* until it has no attempt left in hand */
    void (*disconnect)(struct remote_link *link);
    unsigned threads; /* of a lane. More than 1 only if one thread cannot overlap requests */
    bool expires;     /* it heeds expiry_ms */
    uint64_t ping_ms; /* how often an idle store is tested, which some charge for */
};

extern const struct backend redis_backend, http_backend, s3_backend, folder_backend;

struct remote_attempt *lane_take(struct lane *lane); /* NULL if none is waiting */
void lane_finish(struct lane *lane, struct remote_attempt *attempt);

/* An eventfd to poll, and then read, while waiting: an attempt has come, or has been abandoned. */
int lane_bell(const struct lane *lane);

/* Signs of life, without which the lane's attempts are abandoned. */
void lane_connecting(struct lane *lane, bool resolving); /* a name, or else opening a socket */
void lane_connected(struct lane *lane);
void lane_moved(struct lane *lane, size_t bytes);

#endif
