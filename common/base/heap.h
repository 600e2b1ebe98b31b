/* A queue of events: the earliest time comes first, and of equal times the lowest id. */
#ifndef XSCHED_BASE_HEAP_H
#define XSCHED_BASE_HEAP_H

#include "common/base/work.h"

struct event {
    int32_t time;
    uint32_t id;
};

struct heap {
    LIST(int64_t) keys;
};

static inline void heap_push(struct work *work, struct heap *heap, int32_t time, uint32_t id)
{
    int64_t key = time * (INT64_C(1) << 32) + id;
    uint32_t at = heap->keys.count;
    *APPEND(work, heap->keys) = key;
    int64_t *keys = heap->keys.items;
    for (; at && keys[(at - 1) / 2] > key; at = (at - 1) / 2)
        keys[at] = keys[(at - 1) / 2];
    keys[at] = key;
}

static inline bool heap_pop(struct heap *heap, struct event *event)
{
    if (!heap->keys.count)
        return false;
    int64_t *keys = heap->keys.items;
    *event = (struct event){(int32_t)(keys[0] >> 32), (uint32_t)keys[0]};
    uint32_t count = --heap->keys.count, at = 0;
    int64_t last = keys[count];
    for (uint32_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += keys[child + 1] < keys[child];
        if (last <= keys[child])
            break;
        keys[at] = keys[child];
    }
    keys[at] = last;
    return true;
}

#endif
