#include "daemon/cache/cache.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/job/records.h"
#include "common/table/stored.h"
#include "daemon/base/log.h"
#include "daemon/farm/farm.h"

static bool use(struct cache *cache, struct store_name name, struct cache_bytes *value)
{
    bool found = store_get(cache->store, &name, value);
    if (found)
        writer_note_use(cache->writer, &name);
    return found;
}

static bool find_file(void *cache, const struct cache_key *key, struct cache_bytes *record)
{
    return use(cache, (struct store_name){*key, STORE_FILES}, record);
}

static bool find_plan(void *cache, const struct cache_key *key, struct cache_bytes *plan)
{
    return use(cache, (struct store_name){*key, STORE_PLANS}, plan);
}

/* A solution is of no use once its table has been evicted. */
static bool use_table(struct cache *cache, struct store_name name)
{
    bool kept = store_has(cache->store, &name);
    if (kept)
        writer_note_use(cache->writer, &name);
    return kept;
}

static bool find_problem(void *cache, const struct cache_key *key, struct solution *solution)
{
    struct cache_bytes value;
    if (!use(cache, (struct store_name){*key, STORE_PROBLEMS}, &value))
        return false;
    bool loaded = solution_load(value.data, value.size, solution);
    free(value.data);
    return loaded && use_table(cache, table_name(solution->table, cache_key_user(key)));
}

static struct row_table *find_rows(void *context, const struct cache_key *problem, struct hash hash)
{
    struct cache *cache = context;
    struct store_name name = table_name(hash, cache_key_user(problem));
    struct cache_bytes value;
    if (!store_get(cache->store, &name, &value))
        return NULL;
    struct error ignored;
    struct row_table *table = table_load(value.data, value.size, &ignored);
    free(value.data);
    return table;
}

static void reject_plan(void *context, const struct cache_key *key)
{
    struct cache *cache = context;
    counter_add(cache->counters, COUNT_DAMAGED, 1);
    log_line("the cached plan for shape %016" PRIx64 " is wrong; replacing it", key->subject.low);
}

static void store(void *context, struct cache_write *write)
{
    struct cache *cache = context;
    writer_queue(cache->writer, write);
}

/* The plans that the store has for the same shape say why it lacks this one. */
static enum counter miss_reason(struct cache *cache, const struct cache_key *shape)
{
    enum counter reason = COUNT_MISSED_NEW;
    struct store_walk walk = {.next = {{.subject = shape->subject}, STORE_PLANS}};
    struct store_name other;
    while (store_walk_next(cache->store, &walk, &other) &&
           hash_equal(other.key.subject, shape->subject)) {
        if (other.key.version != shape->version)
            reason = COUNT_MISSED_VERSION;
        else if (other.key.options != shape->options)
            return COUNT_MISSED_OPTIONS;
    }
    return reason;
}

static void fetch(void *context, struct farm_request *request)
{
    struct cache *cache = context;
    farm_fetch(cache->farm, request);
}

/* Every search starts here, with a farm or without, so this is where a miss is counted. */
static enum farm_answer before_search(void *context, struct farm_request *request)
{
    struct cache *cache = context;
    enum farm_answer answer = cache->farm ? farm_ask(cache->farm, request) : FARM_COMPUTE;
    if (answer == FARM_COMPUTE)
        counter_add(cache->counters, miss_reason(cache, &request->shape), 1);
    return answer;
}

static void after_search(void *context, struct farm_request *request,
                         const struct cache_bytes *plan)
{
    struct cache *cache = context;
    if (cache->farm)
        farm_finish(cache->farm, request, plan);
}

struct job_cache cache_for_jobs(struct cache *cache)
{
    return (struct job_cache){
        .context = cache,
        .find_file = find_file,
        .find_problem = find_problem,
        .find_rows = find_rows,
        .find_plan = find_plan,
        .reject_plan = reject_plan,
        .store = store,
        .farm_fetch = cache->farm ? fetch : NULL,
        .farm_ask = before_search,
        .farm_finish = after_search,
    };
}

/* How many of a user's tables have this fingerprint; `found` is one of them. */
static size_t count_tables(struct cache *cache, uint64_t fingerprint, uint32_t user,
                           struct store_name *found)
{
    size_t count = 0;
    struct store_walk walk = {.next = table_name((struct hash){.low = fingerprint}, 0)};
    struct store_name name;
    while (store_walk_next(cache->store, &walk, &name) && name.key.subject.low == fingerprint) {
        if (cache_key_user(&name.key) == user) {
            *found = name;
            count++;
        }
    }
    return count;
}

bool cache_find_fingerprint(struct cache *cache, uint32_t user, uint64_t fingerprint,
                            struct cache_bytes *table, struct error *error)
{
    struct store_name name;
    size_t count = count_tables(cache, fingerprint, user, &name);
    if (!count && user)
        count = count_tables(cache, fingerprint, 0, &name);
    if (count > 1)
        return error_set(error, ERROR_INPUT, "two tables have the fingerprint %016" PRIx64,
                         fingerprint);
    if (count && use(cache, name, table))
        return true;
    return error_set(error, ERROR_INPUT, "the cache has no table with the fingerprint %016" PRIx64,
                     fingerprint);
}
