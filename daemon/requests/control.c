/* The small requests: `get`, `flush` and `stop`. */
#include <stdlib.h>

#include "daemon/base/log.h"
#include "daemon/farm/farm.h"
#include "daemon/requests/handlers.h"

struct get {
    uint64_t fingerprint;
    struct cache_bytes table;
};

static bool start_get(struct peer *peer, json_t *request, struct error *error)
{
    struct get *get = peer->state;
    if (!message_to_fingerprint(json_object_get(request, "fingerprint"), &get->fingerprint))
        return error_set(error, ERROR_INPUT, "a fingerprint is 16 lower-case hex digits");
    peer_work_off_loop(peer);
    return true;
}

static bool find_table(struct peer *peer, struct error *error)
{
    struct get *get = peer->state;
    return cache_find_fingerprint(&peer->server->cache, peer_user(peer), get->fingerprint,
                                  &get->table, error);
}

static bool send_table(struct peer *peer, struct error *error)
{
    (void)error;
    struct get *get = peer->state;
    peer_finish(peer, json_pack("{ss sI}", "type", "table", "size", (json_int_t)get->table.size));
    peer_send_data(peer, get->table);
    get->table.data = NULL;
    return true;
}

static void release_get(struct peer *peer)
{
    struct get *get = peer->state;
    free(get->table.data);
}

const struct handler get_handler = {
    .type = "get",
    .state_size = sizeof(struct get),
    .logs_own_errors = true,
    .start = start_get,
    .work = find_table,
    .advance = send_table,
    .release = release_get,
};

struct flush {
    int remote;
};

static bool start_flush(struct peer *peer, json_t *request, struct error *error)
{
    struct flush *flush = peer->state;
    if (!message_unpack(request, error, "{s?b}", "remote", &flush->remote) ||
        !peer_may(peer, "flush", error))
        return false;
    peer_work_off_loop(peer);
    return true;
}

static bool empty_caches(struct peer *peer, struct error *error)
{
    const struct flush *flush = peer->state;
    struct cache *cache = &peer->server->cache;
    return (!flush->remote || farm_flush(cache->farm, error)) && store_clear(cache->store, error);
}

static bool confirm_flush(struct peer *peer, struct error *error)
{
    (void)error;
    const struct flush *flush = peer->state;
    log_line("user %ld flushed the cache%s", (long)peer->uid,
             flush->remote ? " and the remote" : "");
    peer_finish(peer, message_create("done"));
    return true;
}

const struct handler flush_handler = {
    .type = "flush",
    .state_size = sizeof(struct flush),
    .start = start_flush,
    .work = empty_caches,
    .advance = confirm_flush,
};

/* server_close() answers, once the cache is closed and another daemon could start. */
static bool start_stop(struct peer *peer, json_t *request, struct error *error)
{
    (void)request;
    if (!peer_may(peer, "stop it", error))
        return false;
    peer->awaits_stop = true;
    server_stop(peer->server, "asked by a client");
    return true;
}

const struct handler stop_handler = {.type = "stop", .start = start_stop};
