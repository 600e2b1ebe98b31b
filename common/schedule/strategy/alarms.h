/*
 * A time for each of a fixed number of sleepers, and which is the earliest. It is a tournament
 * tree: unlike a heap it holds nothing stale, and setting an alarm has no branch to mispredict.
 */
#ifndef XSCHED_SCHEDULE_STRATEGY_ALARMS_H
#define XSCHED_SCHEDULE_STRATEGY_ALARMS_H

#include "common/base/heap.h"
#include "common/base/util.h"

enum { ASLEEP = INT32_MAX };

struct alarms {
    int64_t *keys; /* node i has children 2i and 2i + 1, and sleeper s is node count + s */
    uint32_t count;
};

/* All asleep. `count` is at least 1. */
static inline struct alarms alarms_create(struct work *work, uint32_t count)
{
    struct alarms alarms = {NEW(work, int64_t, 2 * (size_t)count), count};
    for (uint32_t node = 0; node < 2 * count; node++)
        alarms.keys[node] = INT64_MAX;
    return alarms;
}

static inline void alarm_set(struct alarms alarms, uint32_t sleeper, int32_t time)
{
    int64_t key = time * (INT64_C(1) << 32) + sleeper;
    uint32_t node = alarms.count + sleeper;
    for (; node > 1; node /= 2) {
        alarms.keys[node] = key;
        key = min_i64(key, alarms.keys[node ^ 1]);
    }
    alarms.keys[1] = key;
}

/* Of equal times, the lowest sleeper's. It stays set. Its time is ASLEEP if all are. */
static inline struct event alarms_first(struct alarms alarms)
{
    return (struct event){(int32_t)(alarms.keys[1] >> 32), (uint32_t)alarms.keys[1]};
}

#endif
