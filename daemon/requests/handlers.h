/* The requests that the daemon answers (docs/protocol.md). main.c hands them to the server. */
#ifndef XSCHED_DAEMON_REQUESTS_HANDLERS_H
#define XSCHED_DAEMON_REQUESTS_HANDLERS_H

#include "daemon/server/peer.h"

extern const struct handler submit_handler, get_handler, status_handler, flush_handler,
    stop_handler, export_handler, import_handler;

/* The running job's line in `status`. */
json_t *submit_describe(struct peer *peer);

#endif
