#include "common/snapshot/limits.h"

#include <inttypes.h>

#include "common/snapshot/builder.h"

struct snapshot_limits snapshot_limits_in_effect(const struct snapshot_limits *given)
{
    struct snapshot_limits limits = SNAPSHOT_DEFAULT_LIMITS;
    if (given)
        limits = *given;
    if (limits.iterations > MAX_ITERATIONS)
        limits.iterations = MAX_ITERATIONS;
    return limits;
}

bool limit_refuse(uint64_t limit, const char *things, struct error *error)
{
    return error_set(error, ERROR_LIMIT, "more than %" PRIu64 " %s (max-%s)", limit, things,
                     things);
}
