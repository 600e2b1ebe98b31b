/* Small valid phases that crowd the rules' awkward cases onto a few tiles. */
#ifndef XSCHED_TESTS_RANDOM_PHASE_H
#define XSCHED_TESTS_RANDOM_PHASE_H

#include "common/snapshot/phase.h"

/* The same seed gives the same phase. Release it with phase_release. */
struct phase *random_phase(uint64_t seed);

#endif
