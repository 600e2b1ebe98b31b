/* A guess at how long a search takes, to decide what runs first. No result depends on it. */
#ifndef XSCHED_JOB_SEARCH_TIME_H
#define XSCHED_JOB_SEARCH_TIME_H

#include "common/schedule/options.h"
#include "common/snapshot/phase.h"

uint64_t search_time_ns(const struct phase *phase, enum effort effort);

#endif
