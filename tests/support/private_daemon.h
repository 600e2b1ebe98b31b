/* An xschedd of a C program's own, in a temporary folder. It dies with the program. */
#ifndef XSCHED_TESTS_PRIVATE_DAEMON_H
#define XSCHED_TESTS_PRIVATE_DAEMON_H

#include <sys/types.h>

/* Starts zeroed. It can be stopped and started again on the same cache. */
struct private_daemon {
    char folder[64], socket[80];
    pid_t pid;
};

/* Runs ../../xschedd, seen from this executable, and waits until it listens. Aborts on failure. */
void private_daemon_start(struct private_daemon *daemon);
void private_daemon_stop(struct private_daemon *daemon, int signal);
void private_daemon_remove(struct private_daemon *daemon); /* the folder, once it has stopped */

#endif
