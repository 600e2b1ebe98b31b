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
    json_int_t plans, present, refused, other_scheduler;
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

/* Or an empty file would replace a good one, and plans would vanish with no reason given. */
static bool refuse_for_trouble(struct store *store, struct error *error)
{
    char line[sizeof error->message];
    return !store_trouble(store, line, sizeof line) || error_set(error, ERROR_SYSTEM, "%s", line);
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
    return store_usage(store).open || refuse_for_trouble(store, error);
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

/* Unpacked, and not yet stored. */
struct plan_batch {
    struct store_entry entries[BATCH_PARCELS];
    size_t count, bytes;
};

static bool keep_plans(struct archive *archive, struct store *store, struct plan_batch *batch,
                       struct error *error)
{
    size_t stored = store_put(store, batch->entries, batch->count);
    size_t refused = batch->count - stored;
    archive->plans += (json_int_t)stored;
    archive->refused += (json_int_t)refused;
    while (batch->count)
        free((void *)batch->entries[--batch->count].data);
    batch->bytes = 0;
    return !refused || refuse_for_trouble(store, error);
}

/* A job verifies every plan that it uses, so an imported one can lie among ours; never over one. */
static void unpack_parcel(struct archive *archive, struct store *store, struct cache_bytes parcel,
                          struct plan_batch *batch)
{
    struct store_name name = {.kind = STORE_PLANS};
    struct cache_bytes plan = parcel_unpack(parcel, &name.key);
    if (!plan.data) {
        archive->refused++;
        return;
    }
    archive->other_scheduler += name.key.version != SCHEDULER_VERSION;
    if (store_has(store, &name)) {
        archive->present++;
        free(plan.data);
        return;
    }
    batch->entries[batch->count++] = (struct store_entry){name, plan.data, plan.size};
    batch->bytes += plan.size;
}

static bool unpack_batch(struct peer *peer, struct error *error)
{
    struct archive *archive = peer->state;
    struct store *store = peer->server->cache.store;
    struct plan_batch batch = {0};
    bool kept = true;
    for (size_t i = 0; kept && i < archive->count; i++) {
        unpack_parcel(archive, store, archive->parcels[i], &batch);
        if (batch.bytes >= BATCH_BYTES || i + 1 == archive->count)
            kept = keep_plans(archive, store, &batch, error);
    }
    empty(peer);
    return kept;
}

static bool advance_import(struct peer *peer, struct error *error)
{
    (void)error;
    struct archive *archive = peer->state;
    peer->hungry = !archive->ended;
    if (is_full(archive) || (archive->ended && archive->count))
        peer_work_off_loop(peer);
    else if (archive->ended)
        peer_finish(peer, json_pack("{ss sI sI sI sI}", "type", "done", "plans", archive->plans,
                                    "present", archive->present, "refused", archive->refused,
                                    "otherScheduler", archive->other_scheduler));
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
