/*
 * The connections to Redis or Valkey, and whether they can be relied on.
 *
 * The first command to fail marks the remote down, and from then on commands fail at once. Only
 * the farm's own thread connects, with back-off, so no worker waits for a name or a handshake.
 * Look-ups have a connection to themselves, and never queue behind an upload.
 */
#ifndef XSCHED_DAEMON_REMOTE_REMOTE_H
#define XSCHED_DAEMON_REMOTE_REMOTE_H

#include <hiredis/hiredis.h>

#include "daemon/base/counters.h"
#include "daemon/remote/address.h"

enum remote_state {
    REMOTE_CONNECTING, /* for the first time */
    REMOTE_UP,
    REMOTE_FULL, /* it answers, but refuses writes */
    REMOTE_DOWN,
};

enum remote_link { LINK_LOOK_UPS, LINK_BACKGROUND, LINK_COUNT };

struct remote;

/* It borrows the settings. */
struct remote *remote_create(const struct remote_settings *settings, struct counters *counters,
                             struct error *error);
void remote_free(struct remote *remote); /* accepts NULL */

/* Connects or tests the remote, if that is due. For one thread, which calls it a few times a
 * second. */
void remote_maintain(struct remote *remote);

/* As redisCommand(). NULL if the remote is down, or has just refused in a way that changes its
 * state. */
redisReply *remote_command(struct remote *remote, enum remote_link link, const char *format, ...);

/* Waits, briefly, only while the first connection is being made. */
enum remote_state remote_settled_state(struct remote *remote);

bool remote_takes_writes(struct remote *remote);

/* Says why a command gave no reply, or an error as its reply. Returns false. */
bool remote_failure(struct remote *remote, const redisReply *reply, struct error *error);

json_t *remote_describe(struct remote *remote); /* for `status`; it never waits */

#endif
