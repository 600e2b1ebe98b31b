/* Fetching a plan, or deciding who searches for it; and sending it up afterwards. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "daemon/base/log.h"
#include "daemon/farm/farm_state.h"
#include "daemon/farm/parcel.h"
#include "daemon/remote/address.h"

enum {
    COSTLY_MS = 5, /* a quicker search is not worth the round trips of a lease */
    PATIENCE = 2,  /* times the estimate, to wait for a holder that lives but is slow */
    FIRST_RETRY_MS = 10,
    LONGEST_RETRY_MS = 500,
};

/* Renews our own lease, and with a time of 0 ends it. Another's is left alone. */
static const char lease_script[] = "if redis.call('GET', KEYS[1]) == ARGV[1] then "
                                   "return redis.call('PEXPIRE', KEYS[1], ARGV[2]) end";

struct key_name {
    char text[MAX_NAME_LENGTH + 96];
};

static struct key_name key_name(const struct farm *farm, const char *kind,
                                const struct cache_key *shape)
{
    struct key_name name;
    snprintf(name.text, sizeof name.text,
             "%.*s:%s:%d:%" PRIu64 ":%" PRIx64 ":%016" PRIx64 "%016" PRIx64, MAX_NAME_LENGTH,
             farm->settings->prefix, kind, PARCEL_VERSION, shape->version, shape->options,
             shape->subject.high, shape->subject.low);
    return name;
}

static void set_lease_time(struct farm *farm, const struct cache_key *shape, uint64_t ms)
{
    freeReplyObject(remote_command(farm->remote, LINK_BACKGROUND, "EVAL %s 1 %s %s %llu",
                                   lease_script, key_name(farm, "lease", shape).text, farm->token,
                                   (unsigned long long)ms));
}

static uint64_t next_renewal_ns(const struct farm *farm)
{
    return clock_ns() + farm->settings->lease_ms * NS_PER_MS / 4;
}

static bool take_due_lease(struct farm *farm, uint64_t now, struct cache_key *shape)
{
    struct farm_search *search;
    pthread_mutex_lock(&farm->lock);
    LIST_FOREACH(search, &farm->leases, link)
    {
        if (search->renew_ns <= now) {
            search->renew_ns = next_renewal_ns(farm);
            *shape = search->shape;
            break;
        }
    }
    pthread_mutex_unlock(&farm->lock);
    return search != NULL;
}

void farm_renew_leases(struct farm *farm)
{
    struct cache_key shape;
    for (uint64_t now = clock_ns(); take_due_lease(farm, now, &shape);)
        set_lease_time(farm, &shape, farm->settings->lease_ms);
}

struct upload {
    struct delivery delivery;
    struct cache_key shape;
    bool leased;
    size_t plan_size; /* 0 if there is only a lease to end */
    uint8_t plan[];
};

static bool put_plan(struct farm *farm, const struct cache_key *shape, struct cache_bytes plan)
{
    struct cache_bytes parcel =
        remote_takes_writes(farm->remote) ? parcel_pack(shape, plan) : (struct cache_bytes){0};
    if (!parcel.data)
        return false;
    unsigned long long expiry = farm->settings->expiry_ms;
    redisReply *reply =
        remote_command(farm->remote, LINK_BACKGROUND, expiry ? "SET %s %b PX %llu" : "SET %s %b",
                       key_name(farm, "plan", shape).text, parcel.data, parcel.size, expiry);
    bool stored = reply && reply->type == REDIS_REPLY_STATUS;
    counter_add(farm->counters, COUNT_REMOTE_UPLOADS, stored);
    freeReplyObject(reply);
    free(parcel.data);
    return stored;
}

/* The plan goes first, so whoever finds the lease gone finds the plan there. */
static bool send_upload(struct farm *farm, struct delivery *delivery)
{
    struct upload *upload = (struct upload *)delivery;
    bool sent =
        !upload->plan_size ||
        put_plan(farm, &upload->shape, (struct cache_bytes){upload->plan, upload->plan_size});
    if (upload->leased)
        set_lease_time(farm, &upload->shape, 0);
    return sent;
}

static void queue_upload(struct farm *farm, const struct cache_key *shape, bool leased,
                         const struct cache_bytes *plan)
{
    size_t size = plan && !farm->settings->read_only ? plan->size : 0;
    if (!size && !leased)
        return;
    struct upload *upload = malloc(sizeof *upload + size);
    if (upload) {
        *upload = (struct upload){
            {.size = sizeof *upload + size, .send = send_upload}, *shape, leased, size};
        if (size)
            memcpy(upload->plan, plan->data, size);
    }
    farm_deliver(farm, (struct delivery *)upload);
}

static uint64_t estimate_ns(struct farm *farm, const struct farm_request *request)
{
    pthread_mutex_lock(&farm->lock);
    uint64_t ns = cost_estimate(&farm->costs, request->phase, request->options->effort);
    pthread_mutex_unlock(&farm->lock);
    return ns;
}

static void count_rejection(struct farm *farm, const struct cache_key *shape, const char *fault)
{
    counter_add(farm->counters, COUNT_REMOTE_REJECTED, 1);
    log_line("the remote's %s is %s; computing it here", key_name(farm, "plan", shape).text, fault);
}

enum fetch { FETCH_FOUND, FETCH_ABSENT, FETCH_FAILED };

/* GETRANGE, unlike GET, puts a limit on what an entry can make us read. */
static enum fetch fetch_plan(struct farm *farm, struct farm_request *request)
{
    redisReply *reply =
        remote_command(farm->remote, LINK_LOOK_UPS, "GETRANGE %s 0 %d",
                       key_name(farm, "plan", &request->shape).text, MAX_PARCEL_SIZE);
    if (!reply)
        return FETCH_FAILED;
    bool text = reply->type == REDIS_REPLY_STRING, absent = text && reply->len == 0;
    struct cache_key key;
    struct cache_bytes plan =
        parcel_unpack((struct cache_bytes){reply->str, text ? reply->len : 0}, &key);
    freeReplyObject(reply);
    if (plan.data && memcmp(&key, &request->shape, sizeof key) == 0) {
        request->plan = plan;
        return FETCH_FOUND;
    }
    free(plan.data);
    if (!absent)
        count_rejection(farm, &request->shape, "damaged");
    return absent ? FETCH_ABSENT : FETCH_FAILED;
}

enum lease { LEASE_OURS, LEASE_ANOTHERS, LEASE_NONE };

/* A daemon that may not write takes no lease, but still gains by waiting for one. */
static enum lease try_lease(struct farm *farm, const struct cache_key *shape)
{
    struct key_name name = key_name(farm, "lease", shape);
    redisReply *reply =
        remote_takes_writes(farm->remote)
            ? remote_command(farm->remote, LINK_LOOK_UPS, "SET %s %s NX PX %llu", name.text,
                             farm->token, (unsigned long long)farm->settings->lease_ms)
            : remote_command(farm->remote, LINK_LOOK_UPS, "EXISTS %s", name.text);
    enum lease lease = LEASE_NONE;
    if (reply && reply->type == REDIS_REPLY_STATUS)
        lease = LEASE_OURS;
    else if (reply && (reply->type == REDIS_REPLY_NIL ||
                       (reply->type == REDIS_REPLY_INTEGER && reply->integer)))
        lease = LEASE_ANOTHERS;
    freeReplyObject(reply);
    return lease;
}

static enum farm_answer compute_here(struct farm *farm, struct farm_request *request, bool leased)
{
    counter_add(farm->counters, COUNT_REMOTE_MISSES, 1);
    struct farm_search *search = malloc(sizeof *search);
    request->lease = search;
    if (!search)
        return FARM_COMPUTE;
    *search = (struct farm_search){.shape = request->shape,
                                   .leased = leased,
                                   .started_ns = clock_ns(),
                                   .renew_ns = next_renewal_ns(farm)};
    if (leased) {
        pthread_mutex_lock(&farm->lock);
        LIST_INSERT_HEAD(&farm->leases, search, link);
        pthread_mutex_unlock(&farm->lock);
    }
    return FARM_COMPUTE;
}

static enum farm_answer contend(struct farm *farm, struct farm_request *request, uint64_t cost_ns)
{
    enum lease lease = try_lease(farm, &request->shape);
    if (lease != LEASE_ANOTHERS) { /* the last holder may have finished since we looked */
        if (fetch_plan(farm, request) != FETCH_FOUND)
            return compute_here(farm, request, lease == LEASE_OURS);
        queue_upload(farm, &request->shape, lease == LEASE_OURS, NULL);
        return FARM_PLAN;
    }
    if (request->waited_ns > PATIENCE * cost_ns + farm->settings->lease_ms * NS_PER_MS)
        return compute_here(farm, request, false);
    counter_add(farm->counters, COUNT_REMOTE_WAITS, request->waited_ns == 0);
    request->retry_ms = (uint32_t)min_i64(
        FIRST_RETRY_MS + (int64_t)(request->waited_ns / NS_PER_MS / 32), LONGEST_RETRY_MS);
    return FARM_LATER;
}

enum farm_answer farm_ask(struct farm *farm, struct farm_request *request)
{
    if (request->rejected) {
        count_rejection(farm, &request->shape, "wrong");
        return compute_here(farm, request, false);
    }
    remote_settled_state(farm->remote);
    enum fetch fetch = fetch_plan(farm, request);
    if (fetch == FETCH_FOUND)
        return FARM_PLAN;
    uint64_t cost_ns = estimate_ns(farm, request);
    if (fetch == FETCH_FAILED || cost_ns < COSTLY_MS * NS_PER_MS)
        return compute_here(farm, request, false);
    return contend(farm, request, cost_ns);
}

void farm_finish(struct farm *farm, struct farm_request *request, const struct cache_bytes *plan)
{
    struct farm_search *search = request->lease;
    if (!search)
        return;
    pthread_mutex_lock(&farm->lock);
    if (search->leased)
        LIST_REMOVE(search, link);
    if (plan)
        cost_learn(&farm->costs, request->phase, request->options->effort,
                   clock_ns() - search->started_ns);
    pthread_mutex_unlock(&farm->lock);
    queue_upload(farm, &request->shape, search->leased, plan);
    free(search);
    request->lease = NULL;
}
