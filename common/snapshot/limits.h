/* How much one snapshot may hold. More is an ERROR_LIMIT that names the limit, as quoted here. */
#ifndef XSCHED_SNAPSHOT_LIMITS_H
#define XSCHED_SNAPSHOT_LIMITS_H

#include <stdint.h>

#include "common/base/error.h"

struct snapshot_limits {
    uint64_t bytes;        /* "max-snapshot-bytes": of JSON text, after decompression */
    uint64_t transfers;    /* "max-transfers": over all phases, selected or not */
    uint64_t destinations; /* "max-destinations": likewise */
    uint64_t phases;       /* "max-phases" */
    uint64_t iterations;   /* "max-iterations": at most MAX_ITERATIONS has effect */
    uint64_t nesting;      /* "max-nesting": of JSON lists and objects; at most 256 has effect */
};

#define SNAPSHOT_DEFAULT_LIMITS                                                        \
    {                                                                                  \
        .bytes = UINT64_C(16) << 30, .transfers = 64000000, .destinations = 256000000, \
        .phases = 1000000, .iterations = 4096, .nesting = 64                           \
    }

/* `given` may be NULL, for the defaults. */
struct snapshot_limits snapshot_limits_in_effect(const struct snapshot_limits *given);

bool limit_refuse(uint64_t limit, const char *things, struct error *error);

static inline bool within_limit(uint64_t count, uint64_t limit, const char *things,
                                struct error *error)
{
    return count <= limit || limit_refuse(limit, things, error);
}

#endif
