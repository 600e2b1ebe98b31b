/* Fetching a plan, or deciding who searches for it; and sending it up afterwards. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/debug.h"
#include "common/base/util.h"
#include "daemon/base/log.h"
#include "daemon/farm/farm_state.h"
#include "daemon/farm/parcel.h"

enum {
    /* A quicker search is not worth a lease, whose three round trips hold a worker. */
    COSTLY_MS = 5,
    COSTLY_ROUND_TRIPS = 8,

    /* Far more than any plan takes, so that a store cannot fill the memory with small phases. */
    PLAN_BYTES = 4 << 20,
    PLAN_BYTES_PER_ITEM = 256,

    PATIENCE = 2, /* times the estimate, to wait for a holder that lives but is slow */
    FIRST_RETRY_MS = 10,
    LONGEST_RETRY_MS = 500,
};

enum fetch_result { FETCH_NOT_TRIED, FETCH_ABSENT, FETCH_FOUND, FETCH_FAILED };

static struct entry_name name_of(const char *kind, const struct cache_key *shape)
{
    struct entry_name name;
    snprintf(name.text, sizeof name.text, "%s:%d:%" PRIu64 ":%" PRIx64 ":%016" PRIx64 "%016" PRIx64,
             kind, PARCEL_VERSION, shape->version, shape->options, shape->subject.high,
             shape->subject.low);
    return name;
}

static uint64_t estimate_ns(struct farm *farm, const struct farm_request *request)
{
    pthread_mutex_lock(&farm->lock);
    uint64_t ns = cost_estimate(&farm->costs, request->phase, request->options->effort);
    pthread_mutex_unlock(&farm->lock);
    return ns;
}

static size_t plan_limit(const struct phase *phase)
{
    return PLAN_BYTES +
           PLAN_BYTES_PER_ITEM * ((size_t)phase->transfer_count + phase->destination_count);
}

/* The request borrows `name`, which this fills in. */
static struct remote_request get_plan(struct farm *farm, const struct farm_request *request,
                                      struct entry_name *name)
{
    *name = name_of("plan", &request->shape);
    return (struct remote_request){VERB_GET, name->text, .limit = plan_limit(request->phase),
                                   .worth_ns = estimate_ns(farm, request)};
}

static void count_rejection(struct farm *farm, const struct cache_key *shape, const char *fault)
{
    counter_add(farm->counters, COUNT_REMOTE_REJECTED, 1);
    log_line("the remote's %s is %s; computing it here", name_of("plan", shape).text, fault);
}

/* Takes the answer's data. */
static enum fetch_result take_plan(struct farm *farm, struct farm_request *request,
                                   const struct remote_answer *answer)
{
    if (answer->outcome == REMOTE_ABSENT)
        return FETCH_ABSENT;
    if (answer->outcome >= REMOTE_REFUSED)
        return FETCH_FAILED;
    struct cache_bytes parcel = {answer->data, answer->size};
    struct cache_key key;
    struct cache_bytes plan = {0};
    if (parcel_plan_size(parcel) <= plan_limit(request->phase))
        plan = parcel_unpack(parcel, &key);
    bool sound = plan.data && memcmp(&key, &request->shape, sizeof key) == 0;
    if (sound) {
        request->plan = plan;
        request->search_ns = parcel_search_ns(parcel);
    } else {
        free(plan.data);
        count_rejection(farm, &request->shape, "damaged");
    }
    free(parcel.data);
    return sound ? FETCH_FOUND : FETCH_FAILED;
}

static enum fetch_result fetch_now(struct farm *farm, struct farm_request *request)
{
    struct entry_name name;
    struct remote_request get = get_plan(farm, request, &name);
    struct remote_answer answer = remote_ask(farm->remote, get);
    request->fetch_result = take_plan(farm, request, &answer);
    return request->fetch_result;
}

struct look_up {
    struct farm *farm;
    struct farm_request *request;
};

static void looked_up(void *context, struct remote_answer *answer)
{
    struct look_up look_up = *(struct look_up *)context;
    free(context);
    look_up.request->fetch_result = take_plan(look_up.farm, look_up.request, answer);
    look_up.request->fetched(look_up.request);
}

void farm_fetch(struct farm *farm, struct farm_request *request)
{
    struct look_up *look_up = malloc(sizeof *look_up);
    if (!look_up) {
        request->fetched(request);
        return;
    }
    *look_up = (struct look_up){farm, request};
    struct entry_name name;
    struct remote_request get = get_plan(farm, request, &name);
    remote_start(farm->remote, &get, looked_up, look_up);
}

/* A search on this machine, from FARM_COMPUTE until its plan has gone up. */
struct farm_search {
    struct farm *farm;
    struct lease *lease;
    uint64_t started_ns;
};

static enum farm_answer compute_here(struct farm *farm, struct farm_request *request,
                                     struct lease *lease, const char *reason)
{
    debug_log("farm: computing shape %016" PRIx64 " here: %s", request->shape.subject.low, reason);
    counter_add(farm->counters, COUNT_REMOTE_MISSES, 1);
    struct farm_search *search = malloc(sizeof *search);
    request->lease = search;
    if (search)
        *search = (struct farm_search){farm, lease, clock_ns()};
    else
        lease_end(lease);
    return FARM_COMPUTE;
}

static enum farm_answer wait_for_holder(struct farm *farm, struct farm_request *request,
                                        uint64_t cost_ns)
{
    if (request->waited_ns > PATIENCE * cost_ns + farm->settings->lease_ms * NS_PER_MS)
        return compute_here(farm, request, NULL, "the lease's holder is too slow");
    counter_add(farm->counters, COUNT_REMOTE_WAITS, request->waited_ns == 0);
    request->retry_ms = (uint32_t)min_i64(
        FIRST_RETRY_MS + (int64_t)(request->waited_ns / NS_PER_MS / 32), LONGEST_RETRY_MS);
    return FARM_LATER;
}

/* A daemon that may not write takes no lease, but still gains by waiting for one. */
static enum farm_answer contend(struct farm *farm, struct farm_request *request, uint64_t cost_ns)
{
    struct entry_name lease_name = name_of("lease", &request->shape);
    struct entry_name plan_name;
    struct remote_request gets[] = {lease_look(lease_name.text),
                                    get_plan(farm, request, &plan_name)};
    struct remote_answer answers[COUNT_OF(gets)];
    remote_ask_all(farm->remote, gets, answers, COUNT_OF(gets));
    enum lease_state state = lease_judge(farm->leases, lease_name.text, &answers[0]);
    enum fetch_result fetch = take_plan(farm, request, &answers[1]);
    if (fetch == FETCH_FOUND)
        return FARM_PLAN;
    if (fetch == FETCH_FAILED)
        return compute_here(farm, request, NULL, "the remote gave nothing of use");

    struct lease *lease = lease_take(farm->leases, lease_name.text, &state);
    if (state == LEASE_HELD)
        return wait_for_holder(farm, request, cost_ns);
    if (!lease)
        return compute_here(farm, request, NULL, "no lease is to be had");

    /* Another daemon may have finished it since we looked. */
    if (fetch_now(farm, request) != FETCH_FOUND)
        return compute_here(farm, request, lease, "the lease is ours");
    lease_end(lease);
    return FARM_PLAN;
}

enum farm_answer farm_ask(struct farm *farm, struct farm_request *request)
{
    if (request->rejected) {
        count_rejection(farm, &request->shape, "wrong");
        return compute_here(farm, request, NULL, "the remote's plan is wrong");
    }
    if (request->fetch_result == FETCH_NOT_TRIED && fetch_now(farm, request) == FETCH_FOUND)
        return FARM_PLAN;
    if (request->fetch_result == FETCH_FAILED)
        return compute_here(farm, request, NULL, "the remote gave nothing of use");
    uint64_t cost_ns = estimate_ns(farm, request);
    bool cheap = cost_ns < COSTLY_MS * NS_PER_MS ||
                 cost_ns < COSTLY_ROUND_TRIPS * remote_status(farm->remote).latency_ns;
    if (cheap && !request->waited_ns)
        return compute_here(farm, request, NULL, "it costs less than a lease");
    return contend(farm, request, cost_ns);
}

/* The plan goes first, so whoever finds the lease gone finds the plan there. */
static void end_search(struct farm_search *search)
{
    lease_end(search->lease);
    free(search);
}

static void uploaded(void *context, struct remote_answer *answer)
{
    struct farm_search *search = context;
    struct farm *farm = search->farm;
    bool stored = answer->outcome == REMOTE_DONE;
    counter_add(farm->counters, stored ? COUNT_REMOTE_UPLOADS : COUNT_REMOTE_DROPPED, 1);
    farm->uploads_lost += !stored;
    if (answer->outcome == REMOTE_UNFIT)
        log_line("a plan was not sent to the remote: %s; %s", answer->trouble.cause,
                 answer->trouble.cure);
    end_search(search);
}

static void upload(struct farm_search *search, const struct cache_key *shape,
                   struct cache_bytes plan, uint64_t search_ns)
{
    struct farm *farm = search->farm;
    struct cache_bytes parcel = parcel_pack(shape, plan);
    if (parcel.data) {
        parcel_add_search_ns(&parcel, search_ns);
        struct entry_name name = name_of("plan", shape);
        struct remote_request put = {
            VERB_PUT,           name.text,   parcel.data, parcel.size, farm->settings->expiry_ms,
            .background = true, .kept = true};
        remote_start(farm->remote, &put, uploaded, search);
    } else {
        counter_add(farm->counters, COUNT_REMOTE_DROPPED, 1);
        end_search(search);
    }
    free(parcel.data);
}

void farm_finish(struct farm *farm, struct farm_request *request, const struct cache_bytes *plan)
{
    struct farm_search *search = request->lease;
    request->lease = NULL;
    if (!search)
        return;
    uint64_t search_ns = clock_ns() - search->started_ns;
    if (plan) {
        pthread_mutex_lock(&farm->lock);
        cost_learn(&farm->costs, request->phase, request->options->effort, search_ns);
        pthread_mutex_unlock(&farm->lock);
    }
    if (plan && !farm->settings->read_only)
        upload(search, &request->shape, *plan, search_ns);
    else
        end_search(search);
}
