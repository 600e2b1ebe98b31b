/* --detach: a daemon that keeps nothing of whoever started it. */
#ifndef XSCHED_DAEMON_PROCESS_DETACH_H
#define XSCHED_DAEMON_PROCESS_DETACH_H

#include "common/base/error.h"

/*
 * Returns only in a new background process, with a descriptor for detach_finish(), or -1. The
 * original exits when that one is ready, or with its status if it exits first.
 */
int detach_begin(struct error *error);

/* Moves the log from the caller's stderr to the folder, and lets the original process go. */
void detach_finish(int ready, const char *folder);

/* Keeps one older log beside a new one, if this has grown large. It waits for the disk. */
void detach_rotate_log(const char *folder);

#endif
