/* A job's cache and farm in memory, which a test can look into, hold up and spoil. */
#ifndef XSCHED_TESTS_MEMORY_CACHE_H
#define XSCHED_TESTS_MEMORY_CACHE_H

#include <pthread.h>

#include "common/job/cache.h"

enum shelf { SHELF_FILES, SHELF_PROBLEMS, SHELF_TABLES, SHELF_PLANS, SHELF_FARM, SHELF_COUNT };

struct shelved {
    struct shelved *next;
    struct cache_key key;
    struct cache_bytes bytes;
};

struct memory_cache {
    struct job_cache calls;
    pthread_mutex_t lock;
    struct shelved *shelves[SHELF_COUNT]; /* newest first; for a test to touch between jobs */
    struct cache_write *held;
    struct farm_request *fetches[64]; /* that memory_cache_answer_fetches() has yet to answer */
    atomic_uint fetch_count;
    uint32_t searched[64]; /* the transfers of the first phases that were searched, in order */

    atomic_bool hold_writes;       /* until memory_cache_commit() */
    atomic_uint leased_transfers;  /* a phase of this size gets FARM_LATER; 0 for none */
    atomic_uint writes, deferrals; /* calls of store, and answers of FARM_LATER */
    atomic_uint searches, finishes, uploads;
    atomic_uint local_rejections, farm_rejections;
};

void memory_cache_init(struct memory_cache *cache);
void memory_cache_commit(struct memory_cache *cache);

/* From now on each look-up on the farm is a fetch, which waits to be answered. */
void memory_cache_hold_fetches(struct memory_cache *cache);
void memory_cache_answer_fetches(struct memory_cache *cache);

void memory_cache_empty(struct memory_cache *cache, enum shelf shelf);
void memory_cache_clear(struct memory_cache *cache);

#endif
