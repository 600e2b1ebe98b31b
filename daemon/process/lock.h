/* A lock file. The lock ends with its process, and can name it. */
#ifndef XSCHED_DAEMON_PROCESS_LOCK_H
#define XSCHED_DAEMON_PROCESS_LOCK_H

#include <sys/types.h>

#include "common/base/error.h"

/* An attempt to take what only one daemon may hold. Both failures come with an error. */
enum claim_result { CLAIM_TAKEN, CLAIM_CONTESTED, CLAIM_IMPOSSIBLE };

enum lock_rank {
    LOCK_YIELDING, /* its holder may be told to leave */
    LOCK_FIRM,
    LOCK_EVICTING, /* firm, and sends SIGTERM to a yielding holder, and waits for it */
};

/* Locks the file whose path is `place` and then `suffix`. `*fd` is -1 after a failure. */
enum claim_result lock_take(int *fd, const char *place, const char *suffix, enum lock_rank rank,
                            struct error *error);

/* Leaves the file, or two daemons could each lock one of that name. */
void lock_release(int *fd);

enum claim_result claim_contested(const char *place, pid_t holder, struct error *error);

/* Makes a folder and those above it. */
bool make_folders(const char *folder, mode_t mode, struct error *error);

#endif
