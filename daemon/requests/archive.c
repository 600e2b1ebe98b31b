/* The `export` and `import` requests: the cache's plans as parcels, a batch to an work. */
#include <stdlib.h>
#include <string.h>

#include "daemon/farm/parcel.h"
#include "daemon/requests/handlers.h"

enum { BATCH_PARCELS = 256, BATCH_BYTES = 4 << 20 };

struct archive {
    struct cache_bytes parcels[BATCH_PARCELS];
    size_t count, bytes;
    bool ended;
    struct store_walk walk; /* over the plans to export */
    json_int_t plans, present, refused;
};

static bool is_full(const struct archive *archive)
{
    return archive->count == BATCH_PARCELS || archive->bytes >= BATCH_BYTES;
}

static void add_parcel(struct archive *archive, struct cache_bytes parcel)
{
    archive->parcels[archive->count++] = parcel;
    archive->bytes += parcel.size;
}

static void empty(struct peer *peer)
{
    struct archive *archive = peer->state;
    while (archive->count)
        free(archive->parcels[--archive->count].data);
    archive->bytes = 0;
}

static bool start_export(struct peer *peer, json_t *request, struct error *error)
{
    (void)request;
    (void)error;
    struct archive *archive = peer->state;
    archive->walk.next.kind = STORE_PLANS;
    return true;
}

/* Each plan is read in a transaction of its own, so a slow client holds none open. */
static bool pack_batch(struct peer *peer, struct error *error)
{
    struct archive *archive = peer->state;
    struct store *store = peer->server->cache.store;
    while (!archive->ended && !is_full(archive)) {
        struct store_name name;
        struct cache_bytes plan;
        archive->ended = !store_walk_next(store, &archive->walk, &name);
        if (archive->ended || !store_get(store, &name, &plan))
            continue;
        struct cache_bytes parcel = parcel_pack(&name.key, plan);
        free(plan.data);
        if (!parcel.data)
            return error_no_memory(error);
        add_parcel(archive, parcel);
    }
    return true;
}

static bool send_batch(struct peer *peer, struct error *error)
{
    (void)error;
    struct archive *archive = peer->state;
    for (size_t i = 0; i < archive->count; i++, archive->plans++) {
        peer_send(peer, json_pack("{ss sI}", "type", "parcel", "size",
                                  (json_int_t)archive->parcels[i].size));
        peer_send_data(peer, archive->parcels[i]);
    }
    archive->count = archive->bytes = 0;
    if (archive->ended)
        peer_finish(peer, json_pack("{ss sI}", "type", "done", "plans", archive->plans));
    else if (!peer_congested(peer) && peer->stage == PEER_SERVING)
        peer_work_off_loop(peer);
    return true;
}

const struct handler export_handler = {
    .type = "export",
    .state_size = sizeof(struct archive),
    .start = start_export,
    .work = pack_batch,
    .advance = send_batch,
    .release = empty,
};

static bool start_import(struct peer *peer, json_t *request, struct error *error)
{
    (void)request;
    return peer_may(peer, "import", error);
}

static bool take_message(struct peer *peer, json_t *message, struct error *error)
{
    struct archive *archive = peer->state;
    archive->ended = message_is(message, "end");
    if (archive->ended)
        return true;
    json_int_t size = json_integer_value(json_object_get(message, "size"));
    if (!message_is(message, "parcel") || size < 0 || size > MAX_PARCEL_SIZE)
        return error_set(error, ERROR_INPUT, "expected \"end\", or a parcel of at most %d bytes",
                         MAX_PARCEL_SIZE);
    return peer_expect(peer, (size_t)size, error);
}

static void take_parcel(struct peer *peer, struct cache_bytes parcel)
{
    add_parcel(peer->state, parcel);
}

static void keep_plans(struct archive *archive, struct store *store, struct store_entry *entries,
                       size_t count)
{
    size_t stored = store_put(store, entries, count);
    archive->plans += (json_int_t)stored;
    archive->refused += (json_int_t)(count - stored);
    for (size_t i = 0; i < count; i++)
        free((void *)entries[i].data);
}

/* A job verifies every plan that it uses, so an imported one can lie among ours; never over one. */
static bool unpack_batch(struct peer *peer, struct error *error)
{
    (void)error;
    struct archive *archive = peer->state;
    struct store *store = peer->server->cache.store;
    struct store_entry entries[BATCH_PARCELS] = {0};
    size_t count = 0, bytes = 0;
    for (size_t i = 0; i < archive->count; i++) {
        struct store_name name = {.kind = STORE_PLANS};
        struct cache_bytes plan = parcel_unpack(archive->parcels[i], &name.key);
        if (!plan.data || store_has(store, &name)) {
            ++*(plan.data ? &archive->present : &archive->refused);
            free(plan.data);
            continue;
        }
        entries[count++] = (struct store_entry){name, plan.data, plan.size};
        if ((bytes += plan.size) >= BATCH_BYTES) {
            keep_plans(archive, store, entries, count);
            count = bytes = 0;
        }
    }
    keep_plans(archive, store, entries, count);
    empty(peer);
    return true;
}

static bool advance_import(struct peer *peer, struct error *error)
{
    (void)error;
    struct archive *archive = peer->state;
    peer->hungry = !archive->ended;
    if (is_full(archive) || (archive->ended && archive->count))
        peer_work_off_loop(peer);
    else if (archive->ended)
        peer_finish(peer, json_pack("{ss sI sI sI}", "type", "done", "plans", archive->plans,
                                    "present", archive->present, "refused", archive->refused));
    return true;
}

const struct handler import_handler = {
    .type = "import",
    .state_size = sizeof(struct archive),
    .start = start_import,
    .take_message = take_message,
    .take_blob = take_parcel,
    .work = unpack_batch,
    .advance = advance_import,
    .release = empty,
};
