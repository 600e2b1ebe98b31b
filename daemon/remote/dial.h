/* Making one connection to the remote. No error here shows the password. */
#ifndef XSCHED_DAEMON_REMOTE_DIAL_H
#define XSCHED_DAEMON_REMOTE_DIAL_H

#include <hiredis/hiredis.h>

#include "daemon/remote/address.h"

/* Signed in, in its database, and with a time-out, without which hiredis would wait for ever. */
redisContext *remote_dial(const struct remote_address *address,
                          const struct remote_settings *settings, struct error *error);

/* Right after a command that gave no reply. */
const char *connection_failure(const redisContext *context);

#endif
