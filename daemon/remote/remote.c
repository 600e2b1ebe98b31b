#include "daemon/remote/remote.h"

#include <assert.h>
#include <curl/curl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "daemon/remote/lane.h"

enum {
    MAX_QUEUED_BYTES = 256 << 20,
    MAX_ROUNDS = 3, /* of a kept request, lest one that the store never takes block the others */
    BACKGROUND_PATIENCE = 10, /* times remote-timeout: stores are slow to confirm a write */
};

static const struct backend *const backends[] = {
    [KIND_REDIS] = &redis_backend,
    [KIND_HTTP] = &http_backend,
    [KIND_S3] = &s3_backend,
    [KIND_FOLDER] = &folder_backend,
};

struct remote {
    struct remote_address address;
    struct lane *look_ups, *background;

    pthread_mutex_t lock; /* for what follows; taken before a lane's */
    pthread_cond_t changed;
    struct health health;
    struct call_queue kept; /* until the store is up */
    size_t queued_bytes;    /* of the background's calls, wherever they are */
    uint64_t probes_ended;
    bool probing, shut;
};

struct pending {
    struct remote_call call;
    remote_receiver *receiver;
    void *context;
    size_t queued_bytes;
    unsigned rounds;
    bool retried; /* in this round */
    char bytes[]; /* the name, and then the body */
};

static void tell(remote_receiver *receiver, void *context, struct remote_answer *answer)
{
    if (answer->outcome != REMOTE_DONE || !receiver) {
        free(answer->data);
        answer->data = NULL;
        answer->size = 0;
    }
    if (receiver)
        receiver(context, answer);
}

/* The receiver comes first, so that remote_drain() also waits for what that starts. */
static void end_call(struct remote *remote, struct pending *pending, struct remote_answer *answer)
{
    tell(pending->receiver, pending->context, answer);
    pthread_mutex_lock(&remote->lock);
    remote->queued_bytes -= pending->queued_bytes;
    pthread_cond_broadcast(&remote->changed);
    pthread_mutex_unlock(&remote->lock);
    call_release(&pending->call);
}

static struct remote_answer stopping(void)
{
    struct remote_answer answer = {0};
    answer_fail(&answer, REMOTE_FAILED, "start it again", "the daemon is stopping");
    return answer;
}

static void send_call(struct remote *remote, struct pending *pending)
{
    const struct remote_request *request = &pending->call.request;
    struct remote_answer refusal;
    bool placed = true;
    pthread_mutex_lock(&remote->lock);
    if (remote->shut) {
        refusal = stopping();
        placed = false;
    } else if (health_allows(&remote->health, request, &refusal)) {
        lane_add(request->background ? remote->background : remote->look_ups, &pending->call);
    } else if (request->kept) {
        TAILQ_INSERT_TAIL(&remote->kept, &pending->call, link);
    } else {
        placed = false;
    }
    pthread_mutex_unlock(&remote->lock);
    if (!placed)
        end_call(remote, pending, &refusal);
}

static void send_kept_calls(struct remote *remote)
{
    struct call_queue calls = TAILQ_HEAD_INITIALIZER(calls);
    pthread_mutex_lock(&remote->lock);
    if (remote->health.state == REMOTE_UP || remote->shut)
        TAILQ_CONCAT(&calls, &remote->kept, link);
    pthread_mutex_unlock(&remote->lock);
    for (struct remote_call *call = TAILQ_FIRST(&calls), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        send_call(remote, (struct pending *)call);
    }
}

static void abandon_calls(struct remote *remote, const struct remote_answer *failure)
{
    lane_abandon(remote->look_ups, failure);
    lane_abandon(remote->background, failure);
}

/* When the store goes down, no call that is under way finds that out again for itself. */
static void note(struct remote *remote, const struct remote_request *request,
                 const struct remote_answer *answer)
{
    pthread_mutex_lock(&remote->lock);
    bool was_down = remote->health.state == REMOTE_DOWN;
    if (!remote->shut)
        health_note(&remote->health, request, answer);
    bool fell = !was_down && remote->health.state == REMOTE_DOWN;
    pthread_mutex_unlock(&remote->lock);
    if (fell)
        abandon_calls(
            remote, &(struct remote_answer){.outcome = REMOTE_FAILED, .trouble = answer->trouble});
    send_kept_calls(remote);
}

static void answered(void *owner, struct remote_call *call, struct remote_answer *answer)
{
    struct remote *remote = owner;
    struct pending *pending = (struct pending *)call;
    bool failed = answer->outcome >= REMOTE_REFUSED;
    pending->retried = failed && answer->passing && !pending->retried;
    if (!pending->retried)
        note(remote, &call->request, answer);
    if (pending->retried || (failed && call->request.kept && ++pending->rounds < MAX_ROUNDS)) {
        free(answer->data);
        send_call(remote, pending);
    } else {
        end_call(remote, pending, answer);
    }
}

static bool reserve(struct remote *remote, size_t bytes)
{
    pthread_mutex_lock(&remote->lock);
    bool room = remote->queued_bytes + bytes <= MAX_QUEUED_BYTES;
    if (room)
        remote->queued_bytes += bytes;
    pthread_mutex_unlock(&remote->lock);
    return room;
}

void remote_start(struct remote *remote, const struct remote_request *request,
                  remote_receiver *receiver, void *context)
{
    assert(request->background || !request->kept);
    size_t name_size = strlen(request->name) + 1;
    size_t size = sizeof(struct pending) + name_size + request->size;
    size_t queued_bytes = request->background && !request->probe ? size : 0;
    struct pending *pending = malloc(size);
    if (!pending || !reserve(remote, queued_bytes)) {
        struct remote_answer answer = {0};
        answer_fail(&answer, REMOTE_UNFIT, "try again later", "too much is waiting to be sent");
        free(pending);
        tell(receiver, context, &answer);
        return;
    }
    *pending = (struct pending){
        {.request = *request, .references = 1}, receiver, context, .queued_bytes = queued_bytes};
    pending->call.request.name = memcpy(pending->bytes, request->name, name_size);
    pending->call.request.body = pending->bytes + name_size;
    if (request->size)
        memcpy(pending->bytes + name_size, request->body, request->size);
    send_call(remote, pending);
}

static void end_probe(void *context, struct remote_answer *answer)
{
    struct remote *remote = context;
    free(answer->data);
    pthread_mutex_lock(&remote->lock);
    remote->probing = false;
    remote->probes_ended++;
    pthread_mutex_unlock(&remote->lock);
}

/* The written probe stays where nothing expires. Every daemon writes the same one. */
static void probe_if_due(struct remote *remote)
{
    static const struct remote_request read = {VERB_GET, "probe", .probe = true};
    static const struct remote_request write = {
        VERB_PUT, "probe", "1", 1, .expiry_ms = 1, .background = true, .probe = true};
    pthread_mutex_lock(&remote->lock);
    bool due = !remote->probing && !remote->shut && clock_ns() >= remote->health.probe_ns;
    bool full = remote->health.state == REMOTE_FULL;
    remote->probing |= due;
    pthread_mutex_unlock(&remote->lock);
    if (due)
        remote_start(remote, full ? &write : &read, end_probe, remote);
}

void remote_maintain(struct remote *remote)
{
    struct remote_answer failure = {0};
    if (lane_overdue(remote->look_ups, &failure) || lane_overdue(remote->background, &failure)) {
        note(remote, &(struct remote_request){0}, &failure);
        abandon_calls(remote, &failure);
    }
    probe_if_due(remote);
}

/* The probe also finds a hung store sooner than the patient uploads would. */
void remote_drain(struct remote *remote, uint64_t until_ns)
{
    struct timespec end = clock_timespec(until_ns);
    pthread_mutex_lock(&remote->lock);
    uint64_t probes_ended = remote->probes_ended;
    while (remote->queued_bytes) {
        bool tried = remote->probes_ended != probes_ended;
        if (tried && remote->health.state > REMOTE_UP)
            break;
        if (!tried)
            remote->health.probe_ns = 0;
        if (pthread_cond_clockwait(&remote->changed, &remote->lock, CLOCK_MONOTONIC, &end) != 0)
            break;
    }
    pthread_mutex_unlock(&remote->lock);
}

void remote_shut(struct remote *remote)
{
    pthread_mutex_lock(&remote->lock);
    remote->shut = true;
    pthread_mutex_unlock(&remote->lock);
    struct remote_answer failure = stopping();
    abandon_calls(remote, &failure);
    send_kept_calls(remote);

    pthread_mutex_lock(&remote->lock);
    while (remote->queued_bytes) /* a lane's thread is in a receiver */
        pthread_cond_wait(&remote->changed, &remote->lock);
    pthread_mutex_unlock(&remote->lock);
}

struct remote_status remote_status(struct remote *remote)
{
    pthread_mutex_lock(&remote->lock);
    struct remote_status status = {remote->address.shown, remote->health, remote->queued_bytes,
                                   lane_latency_ns(remote->look_ups),
                                   backends[remote->address.kind]->expires};
    pthread_mutex_unlock(&remote->lock);
    return status;
}

bool remote_failure(const struct remote *remote, const struct remote_answer *answer,
                    struct error *error)
{
    return error_set(error, ERROR_SYSTEM, "the remote %s: %s", remote->address.shown,
                     answer->trouble.cause);
}

static bool open_lanes(struct remote *remote, const struct remote_settings *settings,
                       struct error *error)
{
    struct lane_setup setup = {backends[remote->address.kind], settings, &remote->address,
                               settings->timeout_ms,           answered, remote};
    remote->health.ping_ms = setup.backend->ping_ms;
    remote->look_ups = lane_open(&setup, error);
    setup.silence_ms *= BACKGROUND_PATIENCE;
    remote->background = remote->look_ups ? lane_open(&setup, error) : NULL;
    return remote->background != NULL;
}

struct remote *remote_create(const struct remote_settings *settings, struct counters *counters,
                             struct error *error)
{
    struct remote *remote = malloc(sizeof *remote);
    if (!remote || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(remote);
        error_no_memory(error);
        return NULL;
    }
    *remote = (struct remote){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER,
                              .health = {remote->address.shown, counters}};
    TAILQ_INIT(&remote->kept);
    if (remote_address_parse(settings->url, &remote->address, error) &&
        open_lanes(remote, settings, error))
        return remote;
    remote_free(remote);
    return NULL;
}

bool remote_free(struct remote *remote)
{
    if (!remote)
        return true;
    bool ended = lane_close(remote->look_ups);
    ended = lane_close(remote->background) && ended;
    if (ended)
        free(remote);
    return ended;
}
