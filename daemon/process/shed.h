/* A daemon serves every client, so it should not keep what held back the one that started it. */
#ifndef XSCHED_DAEMON_PROCESS_SHED_H
#define XSCHED_DAEMON_PROCESS_SHED_H

#include "common/base/error.h"

/*
 * Undoes the caller's affinity, priorities and resource limits as far as the kernel allows. It
 * fails if something stays that could fail or starve other clients' jobs. Call it before any
 * thread.
 */
bool shed_restrictions(struct error *error);

#endif
