#include "common/base/cpu.h"

#include <stdatomic.h>

static atomic_bool vectors_forbidden;

bool cpu_has_vectors(void)
{
#ifdef CPU_HAS_VECTOR_CODE
    return !atomic_load_explicit(&vectors_forbidden, memory_order_relaxed) &&
           __builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt");
#else
    return false;
#endif
}

void cpu_forbid_vectors(bool forbidden)
{
    atomic_store_explicit(&vectors_forbidden, forbidden, memory_order_relaxed);
}
