/* What a process inherits that would starve a daemon's clients, or fail their jobs. */
#ifndef XSCHED_PROTO_RESTRICTIONS_H
#define XSCHED_PROTO_RESTRICTIONS_H

#include <sys/types.h>

/*
 * The name of a hard limit or a low priority that this process has, and the other has not. NULL if
 * there is none, or if the other cannot be seen.
 */
const char *restriction_beyond(pid_t other);

/* Undoes the affinity, priorities and resource limits, as far as the kernel allows. */
void restrictions_shed(void);

#endif
