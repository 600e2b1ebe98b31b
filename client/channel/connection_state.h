/* What connection.c, which carries frames, shares with connection_open.c. */
#ifndef XSCHED_CLIENT_CHANNEL_CONNECTION_STATE_H
#define XSCHED_CLIENT_CHANNEL_CONNECTION_STATE_H

#include <limits.h>

#include "client/channel/connection.h"

struct connection {
    struct connection_options options;
    int fd, cancel_fd, timeout_s;
    bool lost, at_fault;
    char notice[512];
    long daemon_pid;
    struct frame_decoder decoder;
    char socket[PATH_MAX];
};

/* Closes the socket and forgets what came through it. */
void connection_reset(struct connection *connection);

#endif
