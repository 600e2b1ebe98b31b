/* --detach: a daemon that keeps nothing of whoever started it. */
#ifndef XSCHED_DAEMON_PROCESS_DETACH_H
#define XSCHED_DAEMON_PROCESS_DETACH_H

#include "common/base/error.h"

struct detachment {
    int ready;  /* a pipe to the original process */
    int caller; /* its stderr, while the log has the place of that */
};

/*
 * Returns only in a new background process. The original exits when that one is ready, or with its
 * status if it exits first.
 */
bool detach_begin(struct detachment *detachment, struct error *error);

/* Moves the log to the folder. So the caller hears of nothing but trouble. */
void detach_open_log(struct detachment *detachment, const char *folder);

/* After that, one of these: the log goes back to the caller, or the original process is let go. */
void detach_fail(const struct detachment *detachment);
void detach_finish(const struct detachment *detachment);

/* Keeps one older log beside a new one, if this has grown large. It waits for the disk. */
void detach_rotate_log(const char *folder);

#endif
