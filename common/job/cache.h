/*
 * What a job asks of a cache. A job looks for, in this order:
 *
 *     the whole file -> a record of its problems and estimates; nothing is sent or parsed
 *     a problem      -> its solution, and the table that this names
 *     a shape        -> a plan, here and then on the farm; it is checked, encoded and verified
 *
 * The first two are trusted, so each user has their own (key.h), tables included.
 *
 * Workers make every call, several at once and with no lock held. A call may wait for the disk or
 * briefly for the network. A cache that fails answers with a miss, never with an error.
 */
#ifndef XSCHED_JOB_CACHE_H
#define XSCHED_JOB_CACHE_H

#include <stddef.h>

#include "common/job/key.h"
#include "common/job/outcome.h"

/* Bytes that only the job understands. Those that a cache returns come from malloc. */
struct cache_bytes {
    void *data;
    size_t size;
};

/* Entries to commit together. A NULL key means none of that kind. Each replaces any older one. */
struct cache_write {
    const struct cache_key *problem;
    const struct solution *solution;
    const struct row_table *table;

    const struct cache_key *shape;
    struct cache_bytes plan;

    const struct cache_key *file;
    struct cache_bytes record;

    /* Call once, on any thread, after committing or dropping the entries; it frees them. */
    void (*done)(struct cache_write *write);
    struct cache_write *next; /* for the cache's own queue */
};

enum farm_answer {
    FARM_COMPUTE, /* search here; farm_finish follows */
    FARM_PLAN,    /* `plan` is filled in */
    FARM_LATER,   /* another machine is searching: take other phases, and ask again */
};

/* One phase's dealings with the farm. It stays at one address from the first call to the last. */
struct farm_request {
    struct cache_key shape;
    const struct phase *phase; /* to judge what a search would cost */
    const struct schedule_options *options;
    uint64_t waited_ns; /* since the first FARM_LATER */
    bool rejected;      /* the plan last given was bad: count it, and answer FARM_COMPUTE */

    void (*fetched)(struct farm_request *request);

    struct cache_bytes plan; /* set with FARM_PLAN, or by a fetch that found one */
    uint64_t search_ns;      /* with a plan: what the search took its maker; 0 if unknown */
    uint32_t fetch_result;   /* the cache's own; 0 at first */
    uint32_t retry_ms;       /* set with FARM_LATER */
    void *lease;             /* the cache's own; NULL at first */
};

struct job_cache {
    void *context;

    bool (*find_file)(void *context, const struct cache_key *key, struct cache_bytes *record);
    bool (*find_problem)(void *context, const struct cache_key *key, struct solution *solution);
    struct row_table *(*find_rows)(void *context, const struct cache_key *problem,
                                   struct hash table); /* among that problem's user's */
    bool (*find_plan)(void *context, const struct cache_key *key, struct cache_bytes *plan);

    /* What find_plan gave was bad. A good plan will be stored over it. May be NULL. */
    void (*reject_plan)(void *context, const struct cache_key *key);

    /* Queues the write and returns. The job does not end before `done`. */
    void (*store)(void *context, struct cache_write *write);

    /*
     * Starts to look the shape up, and returns. It calls `fetched` once, on any thread, within a
     * bounded time and with no lock held. No other call need follow. May be NULL.
     */
    void (*farm_fetch)(void *context, struct farm_request *request);

    /* Both NULL without a farm. A job asks only when a worker is about to search. */
    enum farm_answer (*farm_ask)(void *context, struct farm_request *request);

    /* `plan`, borrowed for the call, has been verified; it is NULL after a failure or a cancel. */
    void (*farm_finish)(void *context, struct farm_request *request,
                        const struct cache_bytes *plan);
};

#endif
