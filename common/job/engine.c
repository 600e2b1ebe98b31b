#include "common/job/internal.h"

#include <stdlib.h>

struct engine *engine_create(uint32_t workers, struct error *error)
{
    struct engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        error_no_memory(error);
        return NULL;
    }
    engine->pool = pool_create(workers, error);
    if (!engine->pool) {
        free(engine);
        return NULL;
    }
    pthread_mutex_init(&engine->lock, NULL);
    pthread_cond_init(&engine->no_jobs, NULL);
    TAILQ_INIT(&engine->jobs);
    engine->memory_budget = UINT64_MAX;
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    pthread_mutex_lock(&engine->lock);
    while (!TAILQ_EMPTY(&engine->jobs))
        pthread_cond_wait(&engine->no_jobs, &engine->lock);
    pthread_mutex_unlock(&engine->lock);
    pool_free(engine->pool);
    pthread_cond_destroy(&engine->no_jobs);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

void engine_set_memory_budget(struct engine *engine, uint64_t bytes)
{
    pthread_mutex_lock(&engine->lock);
    engine->memory_budget = bytes;
    pthread_mutex_unlock(&engine->lock);
}

struct engine_load engine_load(struct engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    struct engine_load load = engine->load;
    pthread_mutex_unlock(&engine->lock);
    load.pool = pool_load(engine->pool);
    return load;
}

struct pool *engine_pool(struct engine *engine)
{
    return engine->pool;
}
