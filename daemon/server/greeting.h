/* The daemon's `hello`, from which a client judges whether this daemon suits it. */
#ifndef XSCHED_DAEMON_SERVER_GREETING_H
#define XSCHED_DAEMON_SERVER_GREETING_H

#include "daemon/server/peer.h"

json_t *greeting_answer(const struct peer *peer, const json_t *hello); /* NULL when out of memory */

#endif
