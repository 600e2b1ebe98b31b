/* What only one daemon may hold: a cache folder, and the sockets of proto/paths.h. */
#ifndef XSCHED_DAEMON_PROCESS_CLAIMS_H
#define XSCHED_DAEMON_PROCESS_CLAIMS_H

#include <stdatomic.h>

#include "daemon/process/listener.h"
#include "daemon/settings/settings.h"

enum { MAX_LISTENERS = 2 };

struct claims {
    const char *cache_dir;
    enum lock_rank rank;
    atomic_int cache_lock;    /* -1 if the folder could not be locked at the start */
    struct error cache_error; /* why not */

    struct daemon_socket listeners[MAX_LISTENERS];
    size_t listener_count;
};

/* Borrows the settings. A folder that cannot be locked is no failure, unless a daemon holds it. */
enum claim_result claims_take(struct claims *claims, const struct settings *settings,
                              bool on_demand, struct error *error);

/* Whether the lock that we hold is the one in the folder now. Any thread may ask. */
bool claims_hold_cache(const struct claims *claims);

/* When it is not: makes the folder if need be, and locks it. */
enum claim_result claims_retake_cache(struct claims *claims, struct error *error);

void claims_leave_sockets(struct claims *claims);
void claims_leave_cache(struct claims *claims);

#endif
