#include "tests/support/memory_cache.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/job/records.h"
#include "common/table/stored.h"

/* These run on workers, where Check's assertions must not. */
static void *allocate(size_t size)
{
    void *memory = malloc(size + 1);
    if (!memory)
        abort();
    return memory;
}

static struct cache_bytes copy_of(const void *data, size_t size)
{
    return (struct cache_bytes){memcpy(allocate(size), data, size), size};
}

static void put(struct memory_cache *cache, enum shelf shelf, struct cache_key key,
                struct cache_bytes own_bytes)
{
    struct shelved *entry = allocate(sizeof *entry);
    pthread_mutex_lock(&cache->lock);
    *entry = (struct shelved){cache->shelves[shelf], key, own_bytes};
    cache->shelves[shelf] = entry;
    pthread_mutex_unlock(&cache->lock);
}

static bool get(struct memory_cache *cache, enum shelf shelf, const struct cache_key *key,
                struct cache_bytes *bytes)
{
    pthread_mutex_lock(&cache->lock);
    const struct shelved *entry = cache->shelves[shelf];
    while (entry && memcmp(&entry->key, key, sizeof *key) != 0)
        entry = entry->next;
    if (entry)
        *bytes = copy_of(entry->bytes.data, entry->bytes.size);
    pthread_mutex_unlock(&cache->lock);
    return entry != NULL;
}

static bool find_file(void *cache, const struct cache_key *key, struct cache_bytes *record)
{
    return get(cache, SHELF_FILES, key, record);
}

static bool find_plan(void *cache, const struct cache_key *key, struct cache_bytes *plan)
{
    return get(cache, SHELF_PLANS, key, plan);
}

static bool find_problem(void *cache, const struct cache_key *key, struct solution *solution)
{
    struct cache_bytes bytes;
    if (!get(cache, SHELF_PROBLEMS, key, &bytes))
        return false;
    bool loaded = solution_load(bytes.data, bytes.size, solution);
    free(bytes.data);
    return loaded;
}

static struct cache_key table_key(const struct cache_key *problem, struct hash table)
{
    return (struct cache_key){.subject = table, .version = cache_key_user(problem)};
}

static struct row_table *find_rows(void *cache, const struct cache_key *problem, struct hash hash)
{
    struct cache_key key = table_key(problem, hash);
    struct cache_bytes bytes;
    struct error error;
    if (!get(cache, SHELF_TABLES, &key, &bytes))
        return NULL;
    struct row_table *table = table_load(bytes.data, bytes.size, &error);
    free(bytes.data);
    return table;
}

static void reject_plan(void *context, const struct cache_key *key)
{
    struct memory_cache *cache = context;
    (void)key;
    cache->local_rejections++;
}

static void commit(struct memory_cache *cache, struct cache_write *write)
{
    if (write->problem) {
        size_t size = table_stored_size(write->table);
        struct cache_bytes table = {allocate(size), size};
        table_store(write->table, table.data);
        put(cache, SHELF_TABLES, table_key(write->problem, write->solution->table), table);
        char record[SOLUTION_RECORD_SIZE];
        solution_store(write->solution, record);
        put(cache, SHELF_PROBLEMS, *write->problem, copy_of(record, sizeof record));
    }
    if (write->shape)
        put(cache, SHELF_PLANS, *write->shape, copy_of(write->plan.data, write->plan.size));
    if (write->file)
        put(cache, SHELF_FILES, *write->file, copy_of(write->record.data, write->record.size));
    write->done(write);
}

static void store(void *context, struct cache_write *write)
{
    struct memory_cache *cache = context;
    pthread_mutex_lock(&cache->lock);
    bool hold = cache->hold_writes;
    if (hold) {
        write->next = cache->held;
        cache->held = write;
    }
    cache->writes++;
    pthread_mutex_unlock(&cache->lock);
    if (!hold)
        commit(cache, write);
}

void memory_cache_commit(struct memory_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    struct cache_write *write = cache->held;
    cache->held = NULL;
    cache->hold_writes = false;
    pthread_mutex_unlock(&cache->lock);
    for (struct cache_write *next; write; write = next) {
        next = write->next;
        commit(cache, write);
    }
}

static enum farm_answer farm_ask(void *context, struct farm_request *request)
{
    struct memory_cache *cache = context;
    cache->farm_rejections += request->rejected;
    if (!request->rejected && get(cache, SHELF_FARM, &request->shape, &request->plan))
        return FARM_PLAN;
    if (cache->leased_transfers && request->phase->transfer_count == cache->leased_transfers) {
        request->retry_ms = 2;
        cache->deferrals++;
        return FARM_LATER;
    }
    unsigned number = cache->searches++;
    if (number < COUNT_OF(cache->searched))
        cache->searched[number] = request->phase->transfer_count;
    return FARM_COMPUTE;
}

static void farm_finish(void *context, struct farm_request *request, const struct cache_bytes *plan)
{
    struct memory_cache *cache = context;
    if (plan)
        put(cache, SHELF_FARM, request->shape, copy_of(plan->data, plan->size));
    cache->uploads += plan != NULL;
    cache->finishes++;
}

static void farm_fetch(void *context, struct farm_request *request)
{
    struct memory_cache *cache = context;
    pthread_mutex_lock(&cache->lock);
    cache->fetches[cache->fetch_count] = request;
    cache->fetch_count++;
    pthread_mutex_unlock(&cache->lock);
}

void memory_cache_hold_fetches(struct memory_cache *cache)
{
    cache->calls.farm_fetch = farm_fetch;
}

void memory_cache_answer_fetches(struct memory_cache *cache)
{
    for (unsigned count = atomic_exchange(&cache->fetch_count, 0), i = 0; i < count; i++) {
        struct farm_request *request = cache->fetches[i];
        get(cache, SHELF_FARM, &request->shape, &request->plan);
        request->fetched(request);
    }
}

void memory_cache_init(struct memory_cache *cache)
{
    *cache = (struct memory_cache){.calls = {.context = cache,
                                             .find_file = find_file,
                                             .find_problem = find_problem,
                                             .find_rows = find_rows,
                                             .find_plan = find_plan,
                                             .reject_plan = reject_plan,
                                             .store = store,
                                             .farm_ask = farm_ask,
                                             .farm_finish = farm_finish}};
    pthread_mutex_init(&cache->lock, NULL);
}

void memory_cache_empty(struct memory_cache *cache, enum shelf shelf)
{
    for (struct shelved *entry = cache->shelves[shelf], *next; entry; entry = next) {
        next = entry->next;
        free(entry->bytes.data);
        free(entry);
    }
    cache->shelves[shelf] = NULL;
}

void memory_cache_clear(struct memory_cache *cache)
{
    for (int shelf = 0; shelf < SHELF_COUNT; shelf++)
        memory_cache_empty(cache, (enum shelf)shelf);
    pthread_mutex_destroy(&cache->lock);
}
