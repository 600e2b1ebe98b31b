/* The store, its writer and the farm, as the one cache that jobs see. */
#ifndef XSCHED_DAEMON_CACHE_H
#define XSCHED_DAEMON_CACHE_H

#include "daemon/cache/writer.h"

struct farm;

struct cache {
    struct store *store;
    struct writer *writer;
    struct farm *farm; /* NULL without a remote */
    struct counters *counters;
};

struct job_cache cache_for_jobs(struct cache *cache);

/*
 * A table in its stored form, for the caller to free: the user's own, or else the cache owner's,
 * and never a third user's. It waits for the disk.
 */
bool cache_find_fingerprint(struct cache *cache, uint32_t user, uint64_t fingerprint,
                            struct cache_bytes *table, struct error *error);

#endif
