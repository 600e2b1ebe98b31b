/*
 * What the farm's files share. The remote's keys are:
 *
 *     PREFIX:plan:NAME     a parcel; NAME is parcel version, scheduler version, options and shape
 *     PREFIX:lease:NAME    the token of the daemon that is searching for it
 *     PREFIX:labels...     see farm_labels.c
 */
#ifndef XSCHED_DAEMON_FARM_STATE_H
#define XSCHED_DAEMON_FARM_STATE_H

#include <pthread.h>
#include <sys/queue.h>

#include "daemon/farm/cost.h"
#include "daemon/farm/farm.h"
#include "daemon/remote/remote.h"

/* Something for the farm's thread to send. It starts one block from malloc. */
struct delivery {
    STAILQ_ENTRY(delivery) link;
    size_t size;
    bool (*send)(struct farm *farm, struct delivery *delivery); /* false if it was lost */
};

/* A search on this machine, from FARM_COMPUTE to farm_finish(). */
struct farm_search {
    LIST_ENTRY(farm_search) link; /* if it holds a lease */
    struct cache_key shape;
    bool leased;
    uint64_t started_ns, renew_ns;
};

struct farm {
    const struct remote_settings *settings;
    struct counters *counters;
    struct remote *remote;
    char token[40];
    pthread_t thread;

    pthread_mutex_t lock; /* for what follows; never held across the network */
    pthread_cond_t changed;
    STAILQ_HEAD(, delivery) queue;
    size_t queued_bytes;
    LIST_HEAD(, farm_search) leases;
    uint64_t stop_ns; /* 0 until the farm stops; then when to give up sending */
    struct costs costs;
};

/* Takes the delivery, which may be a failed allocation. It is dropped if the queue is full. */
void farm_deliver(struct farm *farm, struct delivery *delivery);

/* Renews the leases that are due. */
void farm_renew_leases(struct farm *farm);

/* Fails, saying why, unless there is a farm whose remote can be asked. */
bool farm_reachable(struct farm *farm, struct error *error);

#endif
