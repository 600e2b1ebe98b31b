/* What connection.c, which carries frames, shares with connection_open.c. */
#ifndef XSCHED_CLIENT_CHANNEL_CONNECTION_STATE_H
#define XSCHED_CLIENT_CHANNEL_CONNECTION_STATE_H

#include "client/channel/connection.h"

struct connection {
    struct connection_options options;
    int fd, cancel_fd;
    int timeout_ms; /* of silence */
    bool lost, at_fault;
    struct daemon_facts daemon;
    struct frame_decoder decoder;
    char socket[PATH_MAX];
};

/* Closes the socket and forgets what came through it. */
void connection_reset(struct connection *connection);

#endif
