#include "daemon/cache/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/table/stored.h"
#include "daemon/base/log.h"
#include "daemon/farm/farm.h"

_Static_assert(sizeof(struct solution) == 96 && sizeof(struct cache_key) == 32,
               "these are stored as they lie, so a change needs a new DATABASE_FORMAT");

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
static bool use_table(struct cache *cache, struct hash table)
{
    struct store_name name = table_name(table);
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
    if (value.size == sizeof *solution)
        memcpy(solution, value.data, sizeof *solution);
    free(value.data);
    return value.size == sizeof *solution && use_table(cache, solution->table);
}

static struct row_table *find_table(void *context, struct hash hash)
{
    struct cache *cache = context;
    struct store_name name = table_name(hash);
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
    struct cache_key neighbours[32];
    struct store_name from = {{.subject = shape->subject}, STORE_PLANS};
    size_t count = store_list(cache->store, &from, neighbours, COUNT_OF(neighbours));
    enum counter reason = COUNT_MISSED_NEW;
    for (size_t i = 0; i < count && hash_equal(neighbours[i].subject, shape->subject); i++) {
        if (neighbours[i].version != shape->version)
            reason = COUNT_MISSED_VERSION;
        else if (neighbours[i].options != shape->options)
            return COUNT_MISSED_OPTIONS;
    }
    return reason;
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
        .find_table = find_table,
        .find_plan = find_plan,
        .reject_plan = reject_plan,
        .store = store,
        .farm_ask = before_search,
        .farm_finish = after_search,
    };
}

bool cache_get_table(struct cache *cache, uint64_t fingerprint, struct cache_bytes *table,
                     struct error *error)
{
    struct cache_key keys[2];
    struct store_name from = table_name((struct hash){.low = fingerprint});
    size_t count = store_list(cache->store, &from, keys, COUNT_OF(keys));
    if (count == 2 && keys[1].subject.low == fingerprint)
        return error_set(error, ERROR_INPUT, "two tables have the fingerprint %016" PRIx64,
                         fingerprint);
    if (count && keys[0].subject.low == fingerprint &&
        use(cache, table_name(keys[0].subject), table))
        return true;
    return error_set(error, ERROR_INPUT, "the cache has no table with the fingerprint %016" PRIx64,
                     fingerprint);
}
