/*
 * What the farm's files share. The names of the remote's entries are:
 *
 *     plan:KEY       a parcel; KEY is parcel version, scheduler version, options and shape
 *     lease:KEY      says that a daemon is searching for that plan
 *     tallies:1      the labels' figures, and lease:tallies while a daemon adds to them
 *     probe, check:* test the store
 */
#ifndef XSCHED_DAEMON_FARM_STATE_H
#define XSCHED_DAEMON_FARM_STATE_H

#include <pthread.h>

#include "daemon/farm/cost.h"
#include "daemon/farm/farm.h"
#include "daemon/farm/lease.h"
#include "daemon/farm/tallies.h"

struct farm {
    const struct remote_settings *settings;
    struct counters *counters;
    struct remote *remote;
    struct leases *leases;
    struct tallies *tallies;
    pthread_t thread;
    _Atomic uint64_t uploads_lost;

    pthread_mutex_t lock; /* for what follows; never held across the network */
    pthread_cond_t changed;
    bool running;
    struct costs costs;
};

#endif
