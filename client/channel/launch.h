/* Starting xschedd for a client. */
#ifndef XSCHED_CLIENT_CHANNEL_LAUNCH_H
#define XSCHED_CLIENT_CHANNEL_LAUNCH_H

#include "client/channel/connection.h"

enum launch_result {
    LAUNCH_DONE,
    LAUNCH_CONTESTED, /* another daemon holds the socket or the cache: it may be coming or going */
    LAUNCH_FAILED,
};

struct launch {
    enum daemon_start start;
    const char *flag;     /* the one that xschedd is given */
    const char *socket;   /* may be NULL */
    uint64_t deadline_ns; /* after that a daemon goes on starting, but is not waited for */
    int cancel_fd;        /* or -1 */
};

/* False if this client should start no daemon for that cache, since others would suffer. */
bool launch_allowed(const char *cache_dir, struct error *error);

/*
 * Runs xschedd with the variables that concern it, and none of our descriptors or signal settings.
 * `said` gets its last line, which after LAUNCH_DONE is "" or a warning.
 */
enum launch_result launch_daemon(const struct launch *launch, struct error *said);

#endif
