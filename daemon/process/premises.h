/* What only one daemon may hold: a socket and a cache folder. */
#ifndef XSCHED_DAEMON_PROCESS_PREMISES_H
#define XSCHED_DAEMON_PROCESS_PREMISES_H

#include "daemon/settings/settings.h"

struct premises {
    int listener;    /* listening */
    int socket_lock; /* -1 if the socket is systemd's */
    int cache_lock;  /* -1 if the folder cannot be used; that has been logged */
    bool contested;  /* the failure was that another daemon holds one of them */
};

bool premises_acquire(struct premises *premises, const struct settings *settings,
                      struct error *error);

/* Removes the socket's file, unless it is systemd's. The caller closes the listener. */
void premises_leave_socket(struct premises *premises, const struct settings *settings);
void premises_leave_cache(struct premises *premises);

#endif
