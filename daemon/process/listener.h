/* A listening socket, and the file by which clients reach it. */
#ifndef XSCHED_DAEMON_PROCESS_LISTENER_H
#define XSCHED_DAEMON_PROCESS_LISTENER_H

#include <limits.h>
#include <sys/stat.h>

#include "daemon/process/lock.h"

struct daemon_socket {
    char path[PATH_MAX];
    const char *group; /* whose members may connect; "" for none */
    bool required;     /* the user named it, so the daemon does not go on without */
    bool inherited;    /* from systemd, whose file it is */

    int fd;   /* -1 while it is not bound. Whoever accepts from it closes it */
    int lock; /* on PATH.lock, which keeps two daemons from clearing a stale socket at once */
    struct stat file;
};

/* Removes a socket that nobody listens on, and nothing else. It makes no folder. */
enum claim_result listener_bind(struct daemon_socket *listener, struct error *error);

/* False once the file has been deleted or replaced. */
bool listener_in_place(const struct daemon_socket *listener);

/* Removes the file if it is still this listener's, and forgets `fd`. */
void listener_release(struct daemon_socket *listener);

#endif
