/* One connection to Redis: libcurl carries the bytes, and hiredis writes and reads them. */
#ifndef XSCHED_DAEMON_REMOTE_REDIS_WIRE_H
#define XSCHED_DAEMON_REMOTE_REDIS_WIRE_H

#include <hiredis/hiredis.h>

#include "daemon/remote/backend.h"

struct redis_wire;

/* Each of these waits until the attempt is abandoned at the latest, and leaves a failure in it. */
struct redis_wire *redis_connect(const struct remote_link *link, struct remote_attempt *attempt);
bool redis_send(struct redis_wire *wire, struct remote_attempt *attempt, const char *format, ...);
redisReply *redis_receive(struct redis_wire *wire, struct remote_attempt *attempt);

void redis_disconnect(struct redis_wire *wire); /* accepts NULL */

#endif
