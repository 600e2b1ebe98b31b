/* The `status` request. Only what asks the remote is done off the loop: all else is in memory. */
#include <unistd.h>

#include "daemon/farm/farm.h"
#include "daemon/remote/address.h"
#include "daemon/requests/handlers.h"
#include "daemon/statistics/labels.h"

struct status {
    char by[MAX_NAME_LENGTH + 1];
    int zero, farm, check;
    json_t *values, *steps;
};

static json_t *running_jobs(struct server *server)
{
    json_t *jobs = json_array();
    struct peer *peer;
    TAILQ_FOREACH(peer, &server->peers, link)
    if (peer->job)
        json_array_append_new(jobs, submit_describe(peer));
    return jobs;
}

static json_t *with_count(json_t *object, const char *key, uint64_t count)
{
    return object_with(object, key, json_integer((json_int_t)count));
}

static json_t *with_load(json_t *reply, struct server *server)
{
    struct engine_load load = engine_load(server->engine);
    json_t *jobs = running_jobs(server);
    reply = with_count(reply, "jobs", json_array_size(jobs));
    reply = object_with(reply, "running", jobs);
    reply = with_count(reply, "queue", load.pool.queued);
    reply = with_count(reply, "workers", load.pool.workers);
    reply = with_count(reply, "busyWorkers", load.pool.busy);
    reply = with_count(reply, "connections", server->peer_count);
    reply = with_count(reply, "memoryBytes", load.memory_bytes);
    reply = with_count(reply, "memoryBudget", server->settings.memory_budget);
    reply = with_count(reply, "pausedJobs", load.paused_jobs);
    return with_count(reply, "pauses", load.pauses);
}

static json_t *with_cache(json_t *reply, struct server *server)
{
    struct store_usage usage = store_usage(server->cache.store);
    reply = object_with(reply, "cacheDir", message_text(server->settings.cache_dir));
    reply = object_with(reply, "cacheOpen", json_boolean(usage.open));
    char trouble[sizeof(struct error)];
    bool troubled = store_trouble(server->cache.store, trouble, sizeof trouble);
    reply = object_with(reply, "cacheTrouble", message_text(troubled ? trouble : ""));
    reply = with_count(reply, "cacheSize", server->settings.cache_size);
    reply = with_count(reply, "entries", usage.tables);
    reply = with_count(reply, "bytes", usage.bytes);
    reply = with_count(reply, "fileBytes", usage.file_bytes);
    return object_with(reply, "remote",
                       server->cache.farm ? farm_describe(server->cache.farm) : json_null());
}

static uint64_t count_in(const json_t *reply, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(reply, key));
}

static json_t *with_counters(json_t *reply, const struct counters *counters)
{
    reply = counters_write(reply, counters);
    uint64_t hits = count_in(reply, "hits");
    uint64_t misses = count_in(reply, "missedNew") + count_in(reply, "missedOptions") +
                      count_in(reply, "missedVersion");
    reply = with_count(reply, "misses", misses);
    return object_with(reply, "hitRate",
                       hits + misses ? json_real((double)hits / (double)(hits + misses))
                                     : json_null());
}

static json_t *describe(struct server *server)
{
    json_t *reply = json_pack("{ss ss si si si}", "type", "status", "version", XSCHED_VERSION,
                              "schedulerVersion", SCHEDULER_VERSION, "protocolVersion",
                              PROTOCOL_VERSION, "pid", (int)getpid());
    reply = with_count(reply, "uptimeSeconds", (uv_now(&server->loop) - server->started_ms) / 1000);
    return with_counters(with_cache(with_load(reply, server), server), server->cache.counters);
}

static bool start(struct peer *peer, json_t *request, struct error *error)
{
    struct status *status = peer->state;
    const char *by = NULL;
    if (!message_unpack(request, error, "{s?s s?b s?b s?b}", "by", &by, "zero", &status->zero,
                        "farm", &status->farm, "check", &status->check) ||
        (by && !label_key_check(by, error)) ||
        (status->zero && !peer_may(peer, "zero the counters", error)))
        return false;
    snprintf(status->by, sizeof status->by, "%s", by ? by : "");
    status->farm = status->farm && by;
    status->check = status->check && peer->server->cache.farm;
    if (by && !status->farm)
        status->values = json_deep_copy(json_object_get(peer->server->statistics.labels, by));
    if (status->farm || status->check)
        peer_work_off_loop(peer);
    return true;
}

static bool ask_farm(struct peer *peer, struct error *error)
{
    struct status *status = peer->state;
    struct farm *farm = peer->server->cache.farm;
    if (status->check && !(status->steps = farm_check(farm, error)))
        return false;
    return !status->farm || (status->values = farm_label_values(farm, status->by, error));
}

static bool answer(struct peer *peer, struct error *error)
{
    (void)error;
    struct status *status = peer->state;
    if (status->zero)
        statistics_zero(&peer->server->statistics);
    json_t *reply = describe(peer->server);
    if (*status->by)
        reply = object_with(reply, "values",
                            status->values ? json_incref(status->values) : json_object());
    if (status->steps)
        reply = object_with(reply, "remoteCheck", json_incref(status->steps));
    peer_finish(peer, reply);
    return true;
}

static void release(struct peer *peer)
{
    struct status *status = peer->state;
    json_decref(status->values);
    json_decref(status->steps);
}

const struct handler status_handler = {
    .type = "status",
    .state_size = sizeof(struct status),
    .start = start,
    .work = ask_farm,
    .advance = answer,
    .release = release,
};
