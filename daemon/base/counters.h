/* What the daemon counts. Any thread may count; the values outlive a restart. */
#ifndef XSCHED_DAEMON_BASE_COUNTERS_H
#define XSCHED_DAEMON_BASE_COUNTERS_H

#include <jansson.h>
#include <stdatomic.h>
#include <stdint.h>

enum counter {
#define COUNTER(name, key, metric, help) COUNT_##name,
#include "proto/counters.def"
#undef COUNTER
    COUNTER_COUNT
};

struct counters {
    _Atomic uint64_t values[COUNTER_COUNT];
};

static inline void counter_add(struct counters *counters, enum counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&counters->values[counter], amount, memory_order_relaxed);
}

/* Adds every counter to the object, with the ownership of fields_write(). */
json_t *counters_write(json_t *object, const struct counters *counters);

/* A counter that the object lacks becomes 0. The object may be NULL. */
void counters_read(struct counters *counters, const json_t *object);

#endif
