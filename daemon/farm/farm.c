/* The farm's thread, which connects, renews leases and sends what the others have queued. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "common/base/clock.h"
#include "daemon/farm/farm_state.h"

enum {
    MAX_QUEUED_BYTES = 256 << 20,
    ROUND_MS = 200, /* or less, for a short lease */
    STOP_SECONDS = 5,
};

void farm_deliver(struct farm *farm, struct delivery *delivery)
{
    pthread_mutex_lock(&farm->lock);
    bool room = delivery && farm->queued_bytes + delivery->size <= MAX_QUEUED_BYTES;
    if (room) {
        STAILQ_INSERT_TAIL(&farm->queue, delivery, link);
        farm->queued_bytes += delivery->size;
        pthread_cond_signal(&farm->changed);
    }
    pthread_mutex_unlock(&farm->lock);
    if (!room) {
        counter_add(farm->counters, COUNT_REMOTE_DROPPED, 1);
        free(delivery);
    }
}

/* NULL if a round passes without one. `stop_ns` is as in the farm. */
static struct delivery *next_delivery(struct farm *farm, uint64_t *stop_ns)
{
    uint64_t round_ms = farm->settings->lease_ms / 5;
    struct timespec end =
        clock_timespec(clock_ns() + (round_ms < ROUND_MS ? round_ms : ROUND_MS) * NS_PER_MS);
    pthread_mutex_lock(&farm->lock);
    while (STAILQ_EMPTY(&farm->queue) && !farm->stop_ns &&
           pthread_cond_clockwait(&farm->changed, &farm->lock, CLOCK_MONOTONIC, &end) == 0)
        continue;
    struct delivery *delivery = STAILQ_FIRST(&farm->queue);
    if (delivery) {
        STAILQ_REMOVE_HEAD(&farm->queue, link);
        farm->queued_bytes -= delivery->size;
    }
    *stop_ns = farm->stop_ns;
    pthread_mutex_unlock(&farm->lock);
    return delivery;
}

static void *run(void *argument)
{
    struct farm *farm = argument;
    for (uint64_t stop_ns = 0;;) {
        if (!stop_ns)
            remote_maintain(farm->remote);
        farm_renew_leases(farm);
        struct delivery *delivery = next_delivery(farm, &stop_ns);
        if (!delivery && stop_ns)
            return NULL;
        if (delivery && ((stop_ns && clock_ns() > stop_ns) || !delivery->send(farm, delivery)))
            counter_add(farm->counters, COUNT_REMOTE_DROPPED, 1);
        free(delivery);
    }
}

static bool start_thread(struct farm *farm, struct error *error)
{
    uint64_t token[2];
    if (getrandom(token, sizeof token, 0) != sizeof token)
        return error_set(error, ERROR_SYSTEM, "getrandom: %m");
    snprintf(farm->token, sizeof farm->token, "%016" PRIx64 "%016" PRIx64, token[0], token[1]);
    errno = pthread_create(&farm->thread, NULL, run, farm);
    return !errno || error_set(error, ERROR_SYSTEM, "cannot start a thread: %m");
}

struct farm *farm_start(const struct remote_settings *settings, struct counters *counters,
                        struct error *error)
{
    struct farm *farm = malloc(sizeof *farm);
    if (!farm) {
        error_no_memory(error);
        return NULL;
    }
    *farm = (struct farm){
        .settings = settings,
        .counters = counters,
        .remote = remote_create(settings, counters, error),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    STAILQ_INIT(&farm->queue);
    if (farm->remote && start_thread(farm, error))
        return farm;
    remote_free(farm->remote);
    free(farm);
    return NULL;
}

void farm_stop(struct farm *farm)
{
    if (!farm)
        return;
    pthread_mutex_lock(&farm->lock);
    farm->stop_ns = clock_ns() + STOP_SECONDS * NS_PER_SECOND;
    pthread_cond_signal(&farm->changed);
    pthread_mutex_unlock(&farm->lock);
    pthread_join(farm->thread, NULL);
    remote_free(farm->remote);
    free(farm);
}

json_t *farm_describe(struct farm *farm)
{
    pthread_mutex_lock(&farm->lock);
    json_t *queued = json_integer((json_int_t)farm->queued_bytes);
    pthread_mutex_unlock(&farm->lock);
    return object_with(remote_describe(farm->remote), "queuedBytes", queued);
}

bool farm_reachable(struct farm *farm, struct error *error)
{
    if (!farm)
        return error_set(error, ERROR_INPUT, "the daemon has no remote");
    enum remote_state state = remote_settled_state(farm->remote);
    return state == REMOTE_UP || state == REMOTE_FULL || remote_failure(farm->remote, NULL, error);
}

static bool unlink_keys(struct farm *farm, const redisReply *keys, struct error *error)
{
    bool going = true;
    for (size_t i = 0; going && i < keys->elements; i++) {
        const redisReply *key = keys->element[i];
        redisReply *reply =
            key->type == REDIS_REPLY_STRING
                ? remote_command(farm->remote, LINK_BACKGROUND, "UNLINK %b", key->str, key->len)
                : NULL;
        going = (reply && reply->type == REDIS_REPLY_INTEGER) ||
                remote_failure(farm->remote, reply, error);
        freeReplyObject(reply);
    }
    return going;
}

bool farm_flush(struct farm *farm, struct error *error)
{
    if (!farm_reachable(farm, error))
        return false;
    if (farm->settings->read_only)
        return error_set(error, ERROR_INPUT, "the daemon has remote-read-only set");
    char cursor[32] = "0";
    bool going;
    do {
        redisReply *page =
            remote_command(farm->remote, LINK_BACKGROUND, "SCAN %s MATCH %s:* COUNT 1000", cursor,
                           farm->settings->prefix);
        if (page && page->type == REDIS_REPLY_ARRAY && page->elements == 2 &&
            page->element[0]->str) {
            snprintf(cursor, sizeof cursor, "%s", page->element[0]->str);
            going = unlink_keys(farm, page->element[1], error);
        } else {
            going = remote_failure(farm->remote, page, error);
        }
        freeReplyObject(page);
    } while (going && strcmp(cursor, "0") != 0);
    return going;
}
