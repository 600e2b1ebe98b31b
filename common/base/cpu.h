/*
 * Vector instructions (AVX2), chosen at run time. Each use stands beside a portable path that gives
 * the same result, and is compiled only under CPU_HAS_VECTOR_CODE.
 */
#ifndef XSCHED_BASE_CPU_H
#define XSCHED_BASE_CPU_H

#include <stdbool.h>

#ifdef __x86_64__
#define CPU_HAS_VECTOR_CODE
/* Marks a function that may be called only if cpu_has_vectors(). */
#define VECTOR_CODE __attribute__((target("avx2,popcnt")))
#endif

bool cpu_has_vectors(void);

/* For the whole process, so that tests can compare the two paths. */
void cpu_forbid_vectors(bool forbidden);

#endif
