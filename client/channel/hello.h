/* The client's side of the greeting: what it asks of a daemon, and whether this one suits. */
#ifndef XSCHED_CLIENT_CHANNEL_HELLO_H
#define XSCHED_CLIENT_CHANNEL_HELLO_H

#include "client/channel/connection.h"

/* The remote's variables may be secrets, so only the user's own daemon is shown them. */
json_t *hello_create(bool own_daemon);

/* False if the daemon does not say which cache it has. */
bool hello_has_other_cache(const json_t *answer, const char *cache_dir);

bool hello_is_older(const json_t *answer);

/* Whether a daemon that this client started would be better, and this one may be stopped for it. */
bool hello_wants_replacing(const json_t *answer);

void hello_read(const json_t *answer, bool own_daemon, struct daemon_facts *facts);

#endif
