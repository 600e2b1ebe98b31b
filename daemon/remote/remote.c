#include "daemon/remote/remote.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "daemon/base/log.h"
#include "daemon/remote/dial.h"
#include "proto/message.h"

enum {
    FIRST_BACKOFF_MS = 200,
    LONGEST_BACKOFF_MS = 30000,
    PING_MS = 5000, /* keeps an idle connection open, and `status` true */
};

struct redis_link {
    pthread_mutex_t lock;
    redisContext *context; /* NULL until the first connection */
};

struct remote {
    const struct remote_settings *settings;
    struct remote_address address;
    struct counters *counters;
    struct redis_link links[LINK_COUNT];

    pthread_mutex_t lock; /* for what follows; never held across the network */
    pthread_cond_t changed;
    _Atomic enum remote_state state;
    char cause[sizeof(struct error)];
    uint64_t created_ns, due_ns, backoff_ms;
};

static void log_change(struct remote *remote, enum remote_state state, const char *cause)
{
    const char *url = remote->address.shown;
    if (state == REMOTE_UP)
        log_line("the remote %s is up", url);
    else if (state == REMOTE_FULL)
        log_line("the remote %s refuses writes: %s; only reading from it", url, cause);
    else
        log_line("the remote %s is down: %s; working alone", url, cause);
    counter_add(remote->counters, COUNT_REMOTE_FAILURES, state != REMOTE_UP);
}

/* The pause is spread out, so that a thousand builders do not come back in the same instant. */
static uint64_t next_pause_ms(struct remote *remote)
{
    uint64_t seed = clock_ns(), backoff = remote->backoff_ms;
    remote->backoff_ms = 2 * backoff < LONGEST_BACKOFF_MS ? 2 * backoff : LONGEST_BACKOFF_MS;
    return backoff / 2 + random_below(&seed, (uint32_t)backoff / 2);
}

static void set_state(struct remote *remote, enum remote_state state, const char *cause)
{
    pthread_mutex_lock(&remote->lock);
    enum remote_state old = remote->state;
    if (state == REMOTE_UP && old == REMOTE_UP) /* it has lasted from one test to the next */
        remote->backoff_ms = FIRST_BACKOFF_MS;
    remote->due_ns =
        clock_ns() + (state == REMOTE_UP ? PING_MS : next_pause_ms(remote)) * NS_PER_MS;
    remote->state = state;
    snprintf(remote->cause, sizeof remote->cause, "%s", cause);
    pthread_cond_broadcast(&remote->changed);
    pthread_mutex_unlock(&remote->lock);
    if (state != old)
        log_change(remote, state, cause);
}

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts != NULL;
}

/* The state that a reply shows, if it is about the server and not about one key. */
static enum remote_state verdict(const redisReply *reply)
{
    static const char *const no_writes[] = {"OOM",        "READONLY", "MISCONF",
                                            "NOREPLICAS", "NOPERM",   NULL};
    static const char *const one_key[] = {"WRONGTYPE", "ERR", NULL};
    if (reply->type != REDIS_REPLY_ERROR || starts_with_any(reply->str, one_key))
        return REMOTE_UP;
    return starts_with_any(reply->str, no_writes) ? REMOTE_FULL : REMOTE_DOWN;
}

redisReply *remote_command(struct remote *remote, enum remote_link link, const char *format, ...)
{
    struct redis_link *line = &remote->links[link];
    redisReply *reply = NULL;
    pthread_mutex_lock(&line->lock);
    if (remote->state == REMOTE_UP || remote->state == REMOTE_FULL) {
        va_list arguments;
        va_start(arguments, format);
        reply = redisvCommand(line->context, format, arguments);
        va_end(arguments);
        enum remote_state state = reply ? verdict(reply) : REMOTE_DOWN;
        if (state != REMOTE_UP) {
            if (state > remote->state)
                set_state(remote, state, reply ? reply->str : connection_failure(line->context));
            freeReplyObject(reply);
            reply = NULL;
        }
    }
    pthread_mutex_unlock(&line->lock);
    return reply;
}

static bool connect_link(struct remote *remote, struct redis_link *link, struct error *error)
{
    redisContext *context = remote_dial(&remote->address, remote->settings, error);
    if (!context)
        return false;
    pthread_mutex_lock(&link->lock);
    redisContext *old = link->context;
    link->context = context;
    pthread_mutex_unlock(&link->lock);
    redisFree(old);
    return true;
}

static void reconnect(struct remote *remote)
{
    struct error error = {ERROR_NONE, ""};
    bool connected = true;
    for (size_t i = 0; connected && i < LINK_COUNT; i++)
        connected = connect_link(remote, &remote->links[i], &error);
    set_state(remote, connected ? REMOTE_UP : REMOTE_DOWN, error.message);
}

/* A worker may mark the remote down meanwhile. A broken link then fails again, at its next use. */
static void test(struct remote *remote, enum remote_state state)
{
    freeReplyObject(remote_command(remote, LINK_LOOK_UPS, "PING"));
    redisReply *reply = state == REMOTE_FULL
                            ? remote_command(remote, LINK_BACKGROUND, "SET %s:probe 1 PX 1",
                                             remote->settings->prefix)
                            : remote_command(remote, LINK_BACKGROUND, "PING");
    pthread_mutex_lock(&remote->lock);
    bool unchanged = remote->state == state;
    if (unchanged && !reply)
        remote->due_ns = clock_ns() + next_pause_ms(remote) * NS_PER_MS;
    pthread_mutex_unlock(&remote->lock);
    if (unchanged && reply)
        set_state(remote, REMOTE_UP, "");
    freeReplyObject(reply);
}

void remote_maintain(struct remote *remote)
{
    pthread_mutex_lock(&remote->lock);
    bool due = clock_ns() >= remote->due_ns;
    enum remote_state state = remote->state;
    pthread_mutex_unlock(&remote->lock);
    if (due && (state == REMOTE_UP || state == REMOTE_FULL))
        test(remote, state);
    else if (due)
        reconnect(remote);
}

enum remote_state remote_settled_state(struct remote *remote)
{
    struct timespec end =
        clock_timespec(remote->created_ns + remote->settings->connect_timeout_ms * NS_PER_MS);
    pthread_mutex_lock(&remote->lock);
    while (remote->state == REMOTE_CONNECTING &&
           pthread_cond_clockwait(&remote->changed, &remote->lock, CLOCK_MONOTONIC, &end) == 0)
        continue;
    pthread_mutex_unlock(&remote->lock);
    return remote->state;
}

bool remote_takes_writes(struct remote *remote)
{
    return !remote->settings->read_only && remote->state <= REMOTE_UP;
}

bool remote_failure(struct remote *remote, const redisReply *reply, struct error *error)
{
    pthread_mutex_lock(&remote->lock);
    const char *cause = *remote->cause ? remote->cause : "no usable answer";
    error_set(error, ERROR_SYSTEM, "the remote %s: %s", remote->address.shown,
              reply && reply->type == REDIS_REPLY_ERROR ? reply->str : cause);
    pthread_mutex_unlock(&remote->lock);
    return false;
}

json_t *remote_describe(struct remote *remote)
{
    static const char *const names[] = {"connecting", "up", "full", "down"};
    pthread_mutex_lock(&remote->lock);
    json_t *description = json_pack(
        "{so ss so sb}", "url", message_text(remote->address.shown), "state", names[remote->state],
        "cause", message_text(remote->cause), "readOnly", (int)remote->settings->read_only);
    pthread_mutex_unlock(&remote->lock);
    return description;
}

struct remote *remote_create(const struct remote_settings *settings, struct counters *counters,
                             struct error *error)
{
    struct remote *remote = malloc(sizeof *remote);
    if (!remote) {
        error_no_memory(error);
        return NULL;
    }
    *remote = (struct remote){
        .settings = settings,
        .counters = counters,
        .links = {{PTHREAD_MUTEX_INITIALIZER, NULL}, {PTHREAD_MUTEX_INITIALIZER, NULL}},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .created_ns = clock_ns(),
        .backoff_ms = FIRST_BACKOFF_MS,
    };
    if (remote_address_parse(settings->url, &remote->address, error))
        return remote;
    free(remote);
    return NULL;
}

void remote_free(struct remote *remote)
{
    for (size_t i = 0; remote && i < LINK_COUNT; i++)
        redisFree(remote->links[i].context);
    free(remote);
}
