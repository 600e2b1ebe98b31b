/* What this process may use: its affinity, and the tightest limits of its cgroups, v1 or v2. */
#ifndef XSCHED_PROTO_CGROUP_H
#define XSCHED_PROTO_CGROUP_H

#include <stdint.h>

uint32_t cgroup_cores(void);  /* 1 to MAX_WORKERS; part of a core counts as one */
uint64_t cgroup_memory(void); /* bytes; UINT64_MAX if there is no limit */

#endif
