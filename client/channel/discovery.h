/* Finding the user's daemon, and starting it. */
#ifndef XSCHED_CLIENT_CHANNEL_DISCOVERY_H
#define XSCHED_CLIENT_CHANNEL_DISCOVERY_H

#include "client/channel/connection.h"
#include "proto/paths.h"

/* Where an xschedd with no flags would listen; "" if the environment gives it no place. */
bool discover_user_socket(char path[PATH_MAX], struct error *error);

enum launch {
    LAUNCH_READY,
    LAUNCH_CONTESTED, /* another daemon holds the socket or the cache: it may be coming or going */
    LAUNCH_FAILED,
};

/* Runs the xschedd that lies beside this program, in the background. `socket` may be NULL. */
enum launch launch_daemon(enum daemon_start start, const char *socket, struct error *error);

#endif
