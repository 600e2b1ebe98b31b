/* The counters and the labels' figures, and CACHE_DIR/statistics.json, where they are kept. */
#ifndef XSCHED_DAEMON_STATISTICS_STATISTICS_H
#define XSCHED_DAEMON_STATISTICS_STATISTICS_H

#include "daemon/base/counters.h"

struct statistics {
    struct counters counters;
    json_t *labels; /* the loop's alone; see labels.h */
};

/* A missing or damaged file gives zeros. `folder` may be NULL. */
void statistics_load(struct statistics *statistics, const char *folder);
void statistics_zero(struct statistics *statistics);

/* A copy that another thread may save. NULL when out of memory. */
json_t *statistics_copy(const struct statistics *statistics);

/* Takes the copy, and waits for the disk. If that fails, the older file stays. */
void statistics_save(json_t *copy, const char *folder);

#endif
